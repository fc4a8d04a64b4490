import { UserError } from '../base/errors';
import { formatTokens } from '../base/text/format';
import type { Provider } from '../model/provider';
import type { CacheFolders } from '../store/cache';
import type { SessionRef } from '../store/home/layout';
import { shortId } from '../store/home/layout';
import type { SummaryUsage } from '../store/unlogged-spend';

export interface Progress {
  stage: 'reading' | 'writing' | 'model';
  /** From 0 to 1, within the stage. */
  share: number;
  /** For the gauge: "reading the log", or "asking the model, part 2 of 3". */
  label: string;
}

/** What the worker needs to write a summary. */
export interface SummaryJob {
  folders: CacheFolders;
  ref: SessionRef;
  focus: string;
  /** Writes the narrative. Without one, nothing is sent. */
  provider?: Provider;
  timeoutMs: number;
  /** The settings' limits by model name. */
  limits: Record<string, number>;
  /** The provider that the variables give, whether or not it is asked: for its limit, and to mask its key. */
  configured?: Provider;
  startAt: number;
  /** An engine knows its own window, and has marked the cut already. */
  window?: { limit: number; overhead: number; cut: number };
}

/** A compaction that has not been written. Plain data. */
export interface CompactionPreview {
  title: string;
  summary: string;
  /** Tokens in the whole context. `after` is always an estimate. */
  before: number;
  after: number;
  isBeforeEstimated: boolean;
  limit?: number;
  source: 'ledger' | 'model' | 'edited' | 'external';
  /** Why the summary is less than was asked for. Show it. */
  notice?: string;
  focus: string;
  /** What asking a model for it has cost. */
  usage?: SummaryUsage;
  /** For `revisePreview` and `acceptCompaction`. */
  basis: {
    /** The size of the log that was read, and a hash of its end. */
    cut: number;
    guard: string;
    /** How many events before the cut stay in the window. */
    keptEvents: number;
    hasOpenCall: boolean;
    lastCheckpoint: number;
    /** The tokens of the context without the summary but with the kept steps, and the model's tokens for each of ours. */
    floor: number;
    factor: number;
    /** The summary as it was before any edit, and its sections that are word for word. */
    unedited: string;
    verbatim: string;
  };
}

export const describeSizes = ({ before, after, isBeforeEstimated }: CompactionPreview): string =>
  `${isBeforeEstimated ? '~' : ''}${formatTokens(before)} → ~${formatTokens(after)} tokens`;

/** Compacting would not help. A handoff may. */
export class CannotCompact extends UserError {
  constructor(
    readonly reason: string,
    id: string,
  ) {
    super(`${reason} To go on in a fresh session, hand off: ctxdeck handoff ${shortId(id)}`);
  }
}

/** One job for each session. */
const busy = new Set<string>();

/** Claims the session for a job, and returns what releases it. */
export function claimJob({ log, id }: SessionRef): () => void {
  if (busy.has(log)) throw new UserError(`Session ${shortId(id)} is being compacted already.`);
  busy.add(log);
  return () => void busy.delete(log);
}
