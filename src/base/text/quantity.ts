import { UserError } from '../errors';

const HOUR = 3_600_000;
const DAY = 24 * HOUR;

// A bare `m` is left out: someone who means months must not prune by minutes.
const SPANS: [RegExp, number][] = [
  [/^min(?:ute)?s?$/, 60_000],
  [/^h(?:ours?)?$/, HOUR],
  [/^(?:d(?:ays?)?)?$/, DAY],
  [/^w(?:eeks?)?$/, 7 * DAY],
  [/^mo(?:nths?)?$/, 30 * DAY],
  [/^y(?:ears?)?$/, 365 * DAY],
];

const SIZES: [RegExp, number][] = [
  [/^b?$/, 1],
  [/^kb?$/, 1e3],
  [/^mb?$/, 1e6],
  [/^gb?$/, 1e9],
  [/^kib$/, 2 ** 10],
  [/^mib$/, 2 ** 20],
  [/^gib$/, 2 ** 30],
];

function parseAmount(text: string, units: [RegExp, number][]): number | undefined {
  const [, amount, unit = ''] = /^(\d+(?:\.\d+)?) ?([a-z]*)$/.exec(text.trim().toLowerCase()) ?? [];
  const scale = units.find(([name]) => name.test(unit))?.[1];
  return amount && scale ? Number(amount) * scale : undefined;
}

/** The time that an age such as `30d` reaches back to, or the local midnight that begins a date. */
export function parseMoment(text: string, now: number): number {
  const span = parseAmount(text, SPANS);
  if (span !== undefined) return now - span;
  const date = new Date(/^\d{4}-\d\d-\d\d$/.test(text) ? `${text}T00:00` : Number.NaN);
  if (date.getDate() === Number(text.slice(-2))) return date.getTime();
  throw new UserError(
    `"${text}" is not an age or a date. Write one such as 45min, 12h, 30d, 2w, 6mo, 1y or 2026-03-01.`,
  );
}

export function parseSize(text: string): number {
  const bytes = parseAmount(text, SIZES);
  if (bytes === undefined) throw new UserError(`"${text}" is not a size. Write one such as 500KB, 10MB or 1GB.`);
  return bytes;
}

/** The value of `--limit`. Without one, there is no limit. */
export function parseLimit(text: string | undefined): number {
  if (text === undefined) return Number.POSITIVE_INFINITY;
  if (!/^0*[1-9]\d*$/.test(text)) throw new UserError(`--limit takes a whole number above 0, not "${text}".`);
  return Number(text);
}
