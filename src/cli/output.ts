import { UserError } from '../base/errors';
import { inert, inertJson } from '../base/text/inert';
import { padColumns, textWidth } from '../base/text/width';
import type { CommonFlags } from './invocation';

/** Resolves once the reader has room for more, or has gone. */
const send = (text: string): Promise<void> =>
  new Promise((resolve) => {
    if (process.stdout.write(text, () => resolve())) resolve();
  });

export const write = (text: string): Promise<void> => send(inert(text));

/** A patch keeps what it needs to apply, and what cannot act on a terminal: CRLF line ends, and a byte order mark. */
export const writePatch = (text: string): Promise<void> =>
  send(
    text
      .split(/(\r\n|\ufeff)/)
      .map((part, at) => (at % 2 ? part : inert(part)))
      .join(''),
  );

export const print = (text: string): Promise<void> => write(`${text}\n`);
export const printJson = (value: unknown): Promise<void> => print(inertJson(value, 2));
export const warn = (text: string): void => void process.stderr.write(`${inert(text)}\n`);

export const report = (flags: CommonFlags, json: unknown, text: string): Promise<void> =>
  flags.json ? printJson(json) : print(text);

/** Rows in aligned columns. The columns listed in `right` are aligned to the right. */
export function table(rows: readonly string[][], right: readonly number[] = []): string {
  const widths: number[] = [];
  for (const row of rows)
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, textWidth(cell));
  const align = (cell: string, column: number) =>
    right.includes(column)
      ? ' '.repeat((widths[column] as number) - textWidth(cell)) + cell
      : padColumns(cell, widths[column] as number);
  return rows.map((row) => row.map(align).join('  ').trimEnd()).join('\n');
}

/** Answers that were piped in together with an earlier one. */
const typedAhead: string[] = [];

/** Asks on standard error and reads one line. Undefined if standard input ends first. */
export async function ask(question: string): Promise<string | undefined> {
  if (typedAhead.length > 0 || process.stdin.readableEnded) {
    warn(question);
    return typedAhead.shift();
  }
  const { createInterface } = await import('node:readline');
  const reader = createInterface({ input: process.stdin, output: process.stderr, prompt: `${inert(question)} ` });
  reader.prompt();
  await new Promise((resolve) =>
    reader.on('line', (line) => resolve(typedAhead.push(line.trim()))).once('close', () => resolve(0)),
  );
  reader.close();
  // Only a typed answer ends the question's line.
  if (typedAhead.length === 0 || !process.stdin.isTTY) warn('');
  return typedAhead.shift();
}

export const isYes = (answer = ''): boolean => /^y(?:es)?$/i.test(answer);

/** Asks, and gives the answer in lower case. No answer at all is an error. */
export async function answerTo(question: string): Promise<string> {
  const answer = await ask(question);
  if (answer === undefined)
    throw new UserError('Nothing was changed, because no one answered. Give --yes to go ahead without the question.');
  return answer.toLowerCase();
}

export const declined = (): UserError => new UserError('Nothing was changed.');

export interface Preview {
  text: string;
  /** What `--dry-run --json` prints. */
  json: object;
}

/** Shows what a command will do. With `--json`, standard output is for the result alone. */
export async function showPreview(flags: CommonFlags, { text, json }: Preview): Promise<void> {
  if (flags.dryRun) await report(flags, { dryRun: true, ...json }, text);
  else if (!flags.json) await print(text);
  else if (!flags.yes) warn(text);
}

/** Shows a preview, and asks. False after a dry run. A "no" throws, so that the status is not 0. */
export async function confirm(flags: CommonFlags, preview: Preview & { question: string }): Promise<boolean> {
  await showPreview(flags, preview);
  if (flags.dryRun) return false;
  if (flags.yes || isYes(await answerTo(`${preview.question} [y/N]`))) return true;
  throw declined();
}
