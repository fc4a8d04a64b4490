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
