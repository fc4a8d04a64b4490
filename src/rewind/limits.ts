export const LIMITS = {
  /** For a file that a file tool changes, and for one that a rewind reads. */
  fileBytes: 50_000_000,
  scannedFileBytes: 5_000_000,
  /** For a file that an ignore rule names. Larger ones are logs, databases and build output. */
  ignoredFileBytes: 1_000_000,
  /** Files and folders in one scanned folder. */
  scannedEntries: 300_000,
  /** The copy of one scanned folder. */
  baselineBytes: 2_000_000_000,
  /** All blobs in one store. */
  storeBytes: 2_000_000_000,
};

export type Limits = typeof LIMITS;
