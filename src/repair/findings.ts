/** Something about a session that doctor has to say. */
export interface Finding {
  /** A stable name for the rule, such as `torn-record`. */
  kind: string;
  /** Relative to the session's folder. */
  file: string;
  /** From 1. Absent if it is about the whole file. */
  line?: number;
  cause: string;
  /** What a repair does about it. */
  remedy: string;
}

export interface Diagnosis {
  id: string;
  name: string;
  /** What Copilot refuses, loses or gets wrong. A repair mends them all. */
  faults: Finding[];
  /** Items that can wedge the session. A repair takes them out only if asked to. */
  oversized: (Finding & { bytes: number })[];
  /** Odd but harmless, and left as it is. */
  remarks: Finding[];
  /** The other live process that has the session. It cannot be repaired meanwhile. */
  inUseBy?: number;
}

/** A finding in a log, whose line is not known yet. */
export interface Note extends Omit<Finding, 'file' | 'line'> {
  at: { file: string; offset: number };
}

export interface FindingSink {
  faults: Note[];
  oversized: (Note & { bytes: number })[];
  remarks: Note[];
}

export const LEFT_ALONE = 'Copilot copes with it.';
