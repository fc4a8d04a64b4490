/** What Copilot does with a session that has the finding, from the worst down. */
export const EFFECTS = {
  refuses: 'Copilot refuses this',
  wedges: 'Requests fail',
  drops: 'Copilot 1.0.102 drops this, and 1.0.40 refuses it',
  loses: 'Copilot resumes, but loses or garbles something',
  'older-refuses': 'Copilot 1.0.102 copes, but 1.0.40 refuses this',
  copes: 'Copilot copes',
} as const;

export type Effect = keyof typeof EFFECTS;

/** As seen by resuming a session with each kind of damage. Any other kind is one that Copilot copes with. */
const KINDS_BY_EFFECT: Partial<Record<Effect, string[]>> = {
  refuses: ['utf-16', 'start-record', 'bad-field', 'workspace', 'flat'],
  wedges: ['oversized', 'request-too-large', 'refused-attachment', 'lone-surrogate'],
  drops: ['not-one-line', 'torn-record'],
  loses: [
    'invalid-utf8',
    'dropped-record',
    'repeated-record',
    'call-id',
    'missing-result',
    'misplaced-result',
    'lost-attachment',
    'interrupted',
  ],
  'older-refuses': ['not-an-event', 'raw-separator', 'passing-event', 'no-final-newline'],
};

const RANKED = Object.keys(EFFECTS) as Effect[];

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
  /** A rule gives it only where its kind does not tell. */
  effect?: Effect;
}

export const effectOf = ({ kind, effect }: Finding): Effect =>
  effect ?? RANKED.find((each) => KINDS_BY_EFFECT[each]?.includes(kind)) ?? 'copes';

export interface Diagnosis {
  id: string;
  name: string;
  /** What Copilot refuses, loses or gets wrong. A repair mends them all. */
  faults: Finding[];
  /** Items that can wedge the session. They are trimmed only on request. */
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
