import type { Sort } from '../../../sessions/order';
import type { SessionSummary } from '../../../store/catalog/summary';
import type { Tally } from '../../../usage/report';

export interface Filter {
  query: string;
  sort: Sort;
  onlyHere: boolean;
  showsEmpty: boolean;
}

export const DEFAULT_FILTER: Filter = { query: '', sort: 'relevance', onlyHere: false, showsEmpty: false };

/** The id of the one row that stands for all sessions with no prompt. No session's id starts with a dot. */
export const EMPTY_ROW = '.empty';

export interface PickerRow {
  id: string;
  summary?: SessionSummary;
  terms?: string[];
  /** It has ended a turn since the user last looked. */
  isFinished?: boolean;
  spent?: Tally;
}

/** The sessions that are open, whatever the filter. */
export interface Attention {
  /** Ids, the longest wait first. */
  waiting: string[];
  finished: string[];
  working: number;
  idle: number;
}

/** The screen holds only the rows near the selection, so that a frame costs the same in any store. */
export interface Listing {
  /** The index of the first of `rows`. */
  start: number;
  rows: PickerRow[];
  total: number;
  /** How many sessions pass the filter, and how many there are. */
  sessionCount: number;
  storeCount: number;
  /** Absent until the newest sessions have been checked. */
  attention?: Attention;
  emptyCount: number;
  /** Sessions that have not been checked against the disk yet. */
  remaining: number;
}

/** Every Copilot launch leaves a session with no prompt. One that is open, or damaged, still gets a row of its own. */
export const isEmptySession = (summary: SessionSummary): boolean =>
  !summary.hasPrompt && summary.holders.length === 0 && !summary.trouble && !summary.isNamed;
