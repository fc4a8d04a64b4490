import { onTestFinished } from 'vitest';
import { BIN, type Sandbox } from './sandbox';
import { KEYS, Screen } from './screen.mjs';

export { KEYS };

/** The built dashboard in a pseudo-terminal. */
export function launch(box: Sandbox, args: string[] = [], { env = {}, ...size } = {}) {
  const screen = new Screen(process.execPath, [BIN, ...args], {
    cwd: box.project,
    env: { ...box.variables, ...env },
    ...size,
  });
  onTestFinished(async () => void (await screen.close()));
  return screen;
}

/** The same, once the store is loaded and the selected session is shown. */
export async function dashboard(...given: Parameters<typeof launch>) {
  const screen = launch(...given);
  const awaitsPreview = (text) => selectedName(text) && text.includes('╭ ctxdeck ─');
  await screen.waitFor(
    (text) => text.includes('╰') && !/loading…|indexing \d|Counting…/.test(text) && !awaitsPreview(text),
  );
  return screen;
}

export const command = (line: string) => `:${line}${KEYS.enter}`;

/** The name in the picker's selected row. */
export const selectedName = (text: string) => /^│▌\S (?:[★!] )*(.*?)(?: {2}|(?<=…) | ~?\d+[%k] )/m.exec(text)?.[1];

/** The names in the picker, from the top. */
export const pickerNames = (text: string) =>
  Array.from(text.matchAll(/^│[▌ ][·●◐○◆✓] (?:[★!] )*(.*?)(?: {2}|(?<=…) | ~?\d+[%k] )/gm), (match) => match[1]);

/** A time zone in which it is now between 20:00 and 21:00, for a test that goes by days. */
export function zoneWhereItIsEvening() {
  const ahead = ((20 - new Date().getUTCHours() + 35) % 24) - 11;
  return `Etc/GMT${ahead > 0 ? '-' : '+'}${Math.abs(ahead)}`;
}

/** All that was sent to the terminal, but for the title and the question about its background. */
export const withoutOwnSequences = (raw: string) => raw.replace(/\x1b\](?:2;(?:\d+ \w+ · )*ctxdeck|11;\?)\x07/g, '');
