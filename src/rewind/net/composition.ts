import { diffArrays } from 'diff';

/** Lines that take the place of others. Each has its line end. `start` counts from 0, and is absent if the log has no numbers. */
export interface Splice {
  start?: number;
  before: string[];
  after: string[];
}

/** One change to a file: both its versions, of which `null` is no file, or else only the places that changed. */
export type Revision =
  | { before: string | null; after: string | null }
  | { splices: Splice[]; replacement?: readonly [before: string, after: string] };

export interface DiffLine {
  mark: ' ' | '+' | '-';
  /** With its line end, unless it is the last of a file that has none. */
  text: string;
  /** Its number on each side, from 1. A line that one side lacks has the number of the next one there. */
  before?: number;
  after?: number;
  /** The turn that added or removed it. */
  turn?: number;
}

interface Line {
  /** Absent until an edit has shown it. */
  text?: string;
  addedIn?: number;
  removedIn?: number;
}

const CONTEXT_LINES = 3;
const DIFF_TIMEOUT_MS = 1000;
/** No source file is this long, so such a line number is damage. */
const MAX_LINES = 5_000_000;

export const linesOf = (text: string | null): string[] => text?.match(/[^\n]*\n|[^\n]+/g) ?? [];
/** Copilot's diffs leave out carriage returns. */
export const withoutEnd = (line: string): string => line.replace(/\r?\n?$/, '');

/** The runs that two lists share, and those that only one has. If that takes too long, they share nothing. */
const runsOf = (before: string[], after: string[]) =>
  diffArrays(before, after, { timeout: DIFF_TIMEOUT_MS }) ?? [
    { added: false, removed: true, count: before.length },
    { added: true, removed: false, count: after.length },
  ];

/** The changed lines with their context, in groups. */
function hunksIn(lines: readonly DiffLine[]): DiffLine[][] {
  const ranges: [from: number, to: number][] = [];
  for (const [at, { mark }] of lines.entries()) {
    const last = ranges.at(-1);
    if (mark === ' ') continue;
    if (last && at - CONTEXT_LINES <= last[1]) last[1] = at + 1 + CONTEXT_LINES;
    else ranges.push([Math.max(0, at - CONTEXT_LINES), at + 1 + CONTEXT_LINES]);
  }
  return ranges.map(([from, to]) => lines.slice(from, to));
}

/** A file through a series of changes, of which only the lines that those have shown need be known. */
export class Composition {
  wasAbsent = false;
  isAbsent = false;
  readonly #original: Line[] = [];
  #current: Line[] = [];
  /** It is known where the file ends. */
  #isWhole = false;

  /** Undefined unless every line is known. */
  get text(): string | undefined {
    return this.#isWhole ? this.#current.map(({ text }) => text).join('') : undefined;
  }

  /** Takes the next change, or says why it cannot and stays as it is. */
  apply(revision: Revision, turn: number): 'unplaced' | 'conflict' | undefined {
    if ('splices' in revision) {
      const { text } = this;
      const [old = '', written = ''] = revision.replacement ?? [];
      if (old && text?.split(old).length === 2)
        return this.apply({ before: text, after: text.split(old).join(written) }, turn);
      const starts = revision.splices.map((splice) => splice.start ?? this.#placeOf(splice));
      if (!starts.every((start) => start !== undefined && start < MAX_LINES)) return 'unplaced';
      const placed = revision.splices.map((splice, at) => ({ ...splice, start: starts[at] as number }));
      const isInOrder = placed.every(
        ({ start, before }, at) => start + before.length <= (placed[at + 1]?.start ?? MAX_LINES),
      );
      if (this.isAbsent || !isInOrder || !placed.every(({ start, before }) => this.#fits(start, before)))
        return 'conflict';
      for (const splice of placed.reverse()) this.#splice(splice, turn);
      return undefined;
    }
    const before = linesOf(revision.before);
    const isFirst = !this.#isWhole && this.#original.length === 0;
    const isSameKind = isFirst || this.isAbsent === (revision.before === null);
    if (!isSameKind || before.length < this.#current.length || !this.#fits(0, before)) return 'conflict';
    if (isFirst) this.wasAbsent = revision.before === null;
    this.#splice({ start: 0, before, after: linesOf(revision.after) }, turn);
    [this.#isWhole, this.isAbsent] = [true, revision.after === null];
    return undefined;
  }

  #fits(start: number, lines: readonly string[]): boolean {
    if (this.#isWhole && start + lines.length > this.#current.length) return false;
    return lines.every((text, at) => {
      const known = this.#current[start + at]?.text ?? text;
      return known === text || withoutEnd(known) === withoutEnd(text);
    });
  }

  /** With no line number, a splice has a place only in a file that is wholly known, and where it fits once. */
  #placeOf({ before }: Splice): number | undefined {
    const places =
      this.#isWhole && before.length > 0 ? [...this.#current.keys()].filter((at) => this.#fits(at, before)) : [];
    return places.length === 1 ? places[0] : undefined;
  }

  #splice({ start, before, after }: Required<Splice>, turn: number): void {
    while (this.#current.length < start + before.length) {
      const line = {};
      this.#original.push(line);
      this.#current.push(line);
    }
    const old = this.#current.slice(start, start + before.length);
    for (const [at, line] of old.entries()) line.text ??= before[at];
    const lacksReturns = old[0]?.text?.endsWith('\r\n') && !before[0]?.endsWith('\r\n');
    let [taken, given] = [0, 0];
    const lines = runsOf(before, after).flatMap(({ added, removed, count }): Line[] => {
      const own = added ? [] : old.slice(taken, (taken += count));
      const texts = removed ? [] : after.slice(given, (given += count));
      if (removed) for (const line of own) line.removedIn = turn;
      if (!added) return removed ? [] : own;
      return texts.map((text) => ({ text: lacksReturns ? text.replace(/\r?\n$/, '\r\n') : text, addedIn: turn }));
    });
    this.#current = this.#current.slice(0, start).concat(lines, this.#current.slice(start + before.length));
  }

  /** What all the changes come to. Each stretch of known lines is compared anew, so that a change and its reversal cancel. */
  hunks(): DiffLine[][] {
    const [original, current] = [this.#original, this.#current];
    const endOfKnown = (lines: Line[], from: number) => {
      let end = from;
      while (lines[end]?.text !== undefined) end++;
      return end;
    };
    const hunks: DiffLine[][][] = [];
    for (let [before, after] = [0, 0]; before < original.length || after < current.length; before++, after++) {
      const [old, now] = [
        original.slice(before, endOfKnown(original, before)),
        current.slice(after, endOfKnown(current, after)),
      ];
      if (old.length + now.length === 0) continue;
      const lines: DiffLine[] = [];
      const textsOf = (some: Line[]) => some.map(({ text }) => text as string);
      for (const { added, removed, count } of runsOf(textsOf(old), textsOf(now)))
        for (let passed = 0; passed < count; passed++) {
          const line = (added ? current[after] : original[before]) as Line;
          const turn = added ? line.addedIn : removed ? line.removedIn : undefined;
          lines.push({
            mark: added ? '+' : removed ? '-' : ' ',
            text: line.text as string,
            before: before + 1,
            after: after + 1,
            turn,
          });
          if (!added) before++;
          if (!removed) after++;
        }
      hunks.push(hunksIn(lines));
    }
    return hunks.flat();
  }
}
