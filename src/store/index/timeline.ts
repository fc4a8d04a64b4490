import type { Entry, EntryOf, Place, ToolCall } from '../../events/entry';
import { startsTurn } from '../../events/entry';
import { displayPath } from '../../events/paths';
import type { Span } from '../../events/record';
import type { ReadEntry } from './messages';

/** A call that has no result yet. */
export interface OpenCall {
  callId: string;
  isAgent: boolean;
  turn: number;
  /** The last entry that holds its arguments. */
  span: Span;
  /** The reply that asked for it. The user's own command has none. */
  reply?: Span;
}

export interface PairedCall extends OpenCall {
  call: ToolCall | undefined;
}

export const spanOf = ({ offset, length }: Span): Span => ({ offset, length });

/** The call with this id in an entry that starts it or asks for it. */
export function callIn(entry: Entry | undefined, callId: string): ToolCall | undefined {
  if (entry?.kind === 'callStart') return entry.call;
  return entry?.kind === 'reply' ? entry.calls.find((call) => call.callId === callId) : undefined;
}

/**
 * Where a log stands after some of its entries: the turn, the folder and the calls that are open. Whatever reads
 * entries in order asks this. Its public fields are plain data, and are saved with the index.
 */
export class Timeline {
  /** How many turns have begun. */
  turn = 0;
  /** Each folder that the session has been in, oldest first, with the offset from which it holds. */
  places: (Place & { cwd: string; offset: number })[] = [];
  open: OpenCall[] = [];
  readonly #bodies = new WeakMap<OpenCall, ToolCall>();
  #asked: ToolCall[] = [];
  /** How many open calls have each id. Where results are missing or skipped, `open` is too long to search for each new one. */
  #openIds?: Map<string, number>;

  /** For entries from the middle of a log. */
  static at(turn: number, cwd: string): Timeline {
    return Object.assign(new Timeline(), { turn, places: [{ cwd, offset: 0 }] });
  }

  get cwd(): string {
    return this.places.at(-1)?.cwd ?? '';
  }

  /** The repository that holds the folder, or else the folder. Git reads a patch's paths from there. */
  get root(): string {
    const isRepository = ({ cwd, gitRoot = '' }: Place) => cwd === this.cwd && displayPath(gitRoot, cwd) !== cwd;
    return this.places.findLast(isRepository)?.gitRoot ?? this.cwd;
  }

  /** The calls that the last entry was the first to name. */
  get asked(): readonly ToolCall[] {
    return this.#asked;
  }

  placeAt(offset: number): Place | undefined {
    return this.places.findLast((place) => place.offset < offset);
  }

  /** For a result, returns its call. `read` finds the arguments of a call that was open when the index was saved. */
  push(entry: Entry, read?: ReadEntry): PairedCall | undefined {
    if (this.#asked.length > 0) this.#asked = [];
    if (startsTurn(entry)) this.turn++;
    else if (entry.kind === 'start' || entry.kind === 'moved') this.#move(entry);
    else if (entry.kind === 'reply') for (const call of entry.calls) this.#open(call, entry, spanOf(entry));
    else if (entry.kind === 'callStart') this.#open(entry.call, entry);
    else if (entry.kind === 'callEnd') {
      const at = this.#indexOf(entry.callId, entry, true);
      const open = at < 0 ? undefined : this.#close(at);
      return open && { ...open, call: this.callOf(open, read) };
    }
    return undefined;
  }

  callOf(open: OpenCall, read?: ReadEntry): ToolCall | undefined {
    return this.#bodies.get(open) ?? callIn(read?.(open.span), open.callId);
  }

  #move({ place, agent, offset }: EntryOf<'start' | 'moved'>): void {
    const last = this.places.at(-1);
    const { cwd, gitRoot, repository, branch } = place;
    const isSame =
      last && cwd === last.cwd && gitRoot === last.gitRoot && repository === last.repository && branch === last.branch;
    if (cwd && !agent && !isSame) this.places.push({ cwd, gitRoot, repository, branch, offset });
  }

  #ids(): Map<string, number> {
    if (!this.#openIds) {
      this.#openIds = new Map();
      for (const { callId } of this.open) this.#count(callId, 1);
    }
    return this.#openIds;
  }

  #count(callId: string, change: 1 | -1): void {
    const count = (this.#ids().get(callId) ?? 0) + change;
    if (count > 0) this.#ids().set(callId, count);
    else this.#ids().delete(callId);
  }

  #close(at: number): OpenCall {
    this.#count((this.open[at] as OpenCall).callId, -1);
    return this.open.splice(at, 1)[0] as OpenCall;
  }

  /** A sub-agent may use an id of the main agent's. Not every one of its events is marked as its own. */
  #indexOf(callId: string, { agent }: Entry, isLoose: boolean): number {
    if (!this.#ids().has(callId)) return -1;
    const own = this.open.findLastIndex((open) => open.callId === callId && open.isAgent === Boolean(agent));
    return own < 0 && isLoose ? this.open.findLastIndex((open) => open.callId === callId) : own;
  }

  #open(call: ToolCall, entry: Entry, reply?: Span): void {
    const at = this.#indexOf(call.callId, entry, !reply);
    const known = reply ? undefined : this.open[at];
    const open = known ?? {
      callId: call.callId,
      isAgent: Boolean(entry.agent),
      turn: this.turn,
      span: spanOf(entry),
      reply,
    };
    if (known) known.span = spanOf(entry);
    else {
      // Some servers give each call the same id.
      if (reply && at >= 0) this.#close(at);
      this.#count(call.callId, 1);
      this.open.push(open);
      this.#asked.push(call);
    }
    this.#bodies.set(open, call);
  }
}

/** How many of these offsets, which are in file order, are at or before `offset`. For turns, that is the turn's number. */
export function countUpTo(offsets: ArrayLike<number>, offset: number): number {
  let [low, high] = [0, offsets.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((offsets[middle] as number) <= offset) low = middle + 1;
    else high = middle;
  }
  return low;
}
