export const LIMITS = {
  /** For a file that a file tool changes, and for one that a rewind reads. */
  fileBytes: 50_000_000,
  scannedFileBytes: 5_000_000,
  /** Files and folders in one scanned folder. */
  scannedEntries: 100_000,
  /** The temporary copy of one scanned folder. */
  baselineBytes: 500_000_000,
  /** Files that one command may change. */
  changesPerScan: 10_000,
  /** All blobs in one store. */
  storeBytes: 2_000_000_000,
};

export type Limits = typeof LIMITS;
