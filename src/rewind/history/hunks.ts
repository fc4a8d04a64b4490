/** Text with one character for each byte, so that bytes which no edit touched come back as they were. */
export const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

interface Side {
  /** The first line, from 1. A patch as the model wrote it has no numbers. */
  start?: number;
  count?: number;
  lines: { text: string; isContext: boolean }[];
}

export interface Hunk {
  before: Side;
  after: Side;
}

const HEADER = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const BOM = /^\xef\xbb\xbf/;

export function parseHunks(diff: readonly string[]): Hunk[] {
  const hunks: Hunk[] = [];
  for (const line of diff) {
    if (line[0] === '@' || hunks.length === 0) {
      const header = HEADER.exec(line);
      const side = (at: number): Side =>
        header ? { start: Number(header[at]), count: Number(header[at + 1] ?? 1), lines: [] } : { lines: [] };
      hunks.push({ before: side(1), after: side(3) });
    }
    const { before, after } = hunks.at(-1) as Hunk;
    const part = { text: asBytes(line.slice(1)), isContext: line[0] === ' ' };
    if (line[0] === ' ' || line[0] === '-') before.lines.push(part);
    if (line[0] === ' ' || line[0] === '+') after.lines.push(part);
  }
  return hunks.filter(({ before, after }) => before.lines.length + after.lines.length > 0);
}

/** False if the log holds only part of the diff. */
export const isWhole = (hunks: readonly Hunk[]): boolean =>
  hunks.every((hunk) => Object.values(hunk).every(({ count, lines }) => count === undefined || count === lines.length));

// Copilot's diffs leave out the carriage returns of a CRLF file.
const bare = (line: string) => line.replace(BOM, '').replace(/\r$/, '');

/** Where these lines are in the file: at their number if they have one, and otherwise at the only place that fits. */
function placeOf(lines: readonly string[], side: Side, other: Side): number | undefined {
  const fitsAt = (at: number) => side.lines.every(({ text }, index) => lines[at + index] === bare(text));
  if (side.start === undefined) {
    const places = [...lines.keys()].filter(fitsAt);
    return places.length === 1 ? places[0] : undefined;
  }
  const at = Math.max(0, side.start - (side.lines.length > 0 ? 1 : 0));
  // A hunk that ends in a change, with no context after it, reached the end of the file.
  const reachesEnd =
    side.lines.some(({ isContext }) => isContext) && [side, other].some(({ lines }) => !lines.at(-1)?.isContext);
  const rest = lines.slice(at + side.lines.length, at + side.lines.length + 2);
  return fitsAt(at) && (!reachesEnd || rest.join('\n') === '') ? at : undefined;
}

/** Whether the text has all the hunks' earlier lines. */
export function isBefore(text: string, hunks: readonly Hunk[]): boolean {
  const lines = text.split('\n').map(bare);
  return hunks.every(({ before, after }) => placeOf(lines, before, after) !== undefined);
}

/** The text before these hunks, or undefined unless every one fits exactly. */
export function reverseHunks(text: string, hunks: readonly Hunk[]): string | undefined {
  const bom = BOM.exec(text)?.[0] ?? '';
  const parts = text.slice(bom.length).split(/(\r?\n)/);
  const lines = parts.flatMap((part, at) => (at % 2 ? [] : { text: part, end: parts[at + 1] }));
  const plain = lines.map((line) => bare(line.text));
  const usualEnd = parts[1] ?? '\n';
  const result: (typeof lines)[] = [];
  let done = 0;
  for (const { before, after } of hunks) {
    const at = placeOf(plain, after, before);
    if (at === undefined || at < done) return undefined;
    const present = lines.slice(at, at + after.lines.length);
    const context = present.filter((_, index) => after.lines[index]?.isContext);
    const replacedEnd = present.find((_, index) => !after.lines[index]?.isContext)?.end;
    const restored = before.lines.map(({ text: line, isContext }) =>
      isContext
        ? (context.shift() as (typeof lines)[number])
        : { text: bare(line), end: line.endsWith('\r') ? '\r\n' : replacedEnd },
    );
    result.push(lines.slice(done, at), restored);
    done = at + after.lines.length;
  }
  const all = [...result, lines.slice(done)].flat();
  return bom + all.map(({ text: line, end }, at) => (at < all.length - 1 ? line + (end ?? usualEnd) : line)).join('');
}
