export const plural = (count: number, noun: string, nouns = `${noun}s`): string =>
  `${count} ${count === 1 ? noun : nouns}`;

export function formatTokens(tokens: number): string {
  if (tokens < 1000) return String(Math.round(tokens));
  if (tokens >= 999_995_000) return `${(tokens / 1e9).toFixed(2)}B`;
  return tokens < 999_950 ? `${(tokens / 1000).toFixed(1)}k` : `${(tokens / 1e6).toFixed(2)}M`;
}

export function formatBytes(bytes: number): string {
  if (bytes < 1000) return `${bytes} B`;
  if (bytes < 999_500) return `${Math.round(bytes / 1e3)} KB`;
  return bytes < 1e9 ? `${(bytes / 1e6).toFixed(1)} MB` : `${(bytes / 1e9).toFixed(2)} GB`;
}

export const DAY_MS = 86_400_000;

const AGE_UNITS = [
  ['y', 365 * DAY_MS],
  ['mo', 30 * DAY_MS],
  ['d', DAY_MS],
  ['h', 3_600_000],
  ['m', 60_000],
] as const;

export function formatAge(time: number, now: number): string {
  const unit = AGE_UNITS.find(([, ms]) => now - time >= ms);
  return unit ? `${Math.floor((now - time) / unit[1])}${unit[0]}` : 'now';
}

const twoDigits = (value: number) => String(value).padStart(2, '0');

export function formatClock(time: number): string {
  const date = new Date(time);
  return `${twoDigits(date.getHours())}:${twoDigits(date.getMinutes())}`;
}

/** As a stopwatch shows it. */
export function formatDuration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const [hours, minutes] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return `${hours > 0 ? `${hours}:${twoDigits(minutes)}` : minutes}:${twoDigits(seconds % 60)}`;
}

/** The local midnight before a time. */
export const startOfDay = (time: number): number => new Date(time).setHours(0, 0, 0, 0);

export function formatDate(time: number): string {
  const date = new Date(time);
  return `${String(date.getFullYear()).padStart(4, '0')}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;
}

export const formatDateTime = (time: number): string => `${formatDate(time)} ${formatClock(time)}`;

const MONTHS = 'January February March April May June July August September October November December'.split(' ');

export const monthName = (time: number): string => MONTHS[new Date(time).getMonth()] as string;

export const formatLineCounts = (added: number, removed: number): string =>
  [added ? `+${added}` : '', removed ? `−${removed}` : ''].filter(Boolean).join(' ');

/** The first few items, and how many more there are. */
export const listSome = (items: readonly string[], shown = 5): string =>
  items.slice(0, shown).join(', ') + (items.length > shown ? ` and ${items.length - shown} more` : '');

/** For the top of a scale: the next number whose half is round. */
export function roundUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value / 2));
  return 2 * Math.ceil(value / 2 / unit) * unit;
}
