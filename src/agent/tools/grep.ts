import fs from 'node:fs';
import { execa } from 'execa';
import { atBestEffort, ifExists, UserError } from '../../base/errors';
import { readText } from '../../base/files';
import { displayPath } from '../../events/paths';
import { holdsPrivateKey, isSecret } from '../../workspace/secrets';

export interface LineSearch {
  pattern: string;
  ignoresCase: boolean;
  mode: 'content' | 'files_with_matches' | 'count';
  before: number;
  after: number;
}

interface SearchScope {
  files: string[];
  /** The paths that the model asked for by name. Their permission has been checked. */
  named: string[];
  cwd: string;
  /** It may stop once it has more lines than this. */
  most: number;
  signal: AbortSignal;
}

/** What is not UTF-8 comes as base64. */
type Text = { text?: string; bytes?: string };

/** One line of `rg --json`. */
interface RipgrepEvent {
  type: 'begin' | 'match' | 'context' | 'end' | 'summary';
  data: {
    path?: Text;
    lines: Text;
    line_number: number;
    submatches: { start: number }[];
    binary_offset: number | null;
    stats: { matched_lines: number };
  };
}

const LINE_LENGTH = 400;
/** Windows allows 32,000 characters for a whole command line. */
const BATCH_LENGTH = 24_000;

function* batchesOf(files: readonly string[]): Generator<string[]> {
  for (let at = 0; at < files.length; ) {
    const from = at;
    for (let length = 0; at < files.length && length < BATCH_LENGTH; at++) length += (files[at] as string).length + 3;
    yield files.slice(from, at);
  }
}

/** A long line is cut to the part around its first match. */
function clipped({ lines: { text, bytes = '' }, submatches }: RipgrepEvent['data']): string {
  const raw = text === undefined ? Buffer.from(bytes, 'base64') : Buffer.from(text);
  const line = raw.toString().replace(/\r?\n$/, '');
  if (line.length <= LINE_LENGTH) return line;
  const from = Math.max(0, raw.toString('utf8', 0, submatches[0]?.start ?? 0).length - LINE_LENGTH / 4);
  return `${from > 0 ? '…' : ''}${line.slice(from, from + LINE_LENGTH).toWellFormed()}…`;
}

/** The lines for each text file that has a match. */
async function searchBatch(search: LineSearch, files: string[], { cwd, most, signal }: SearchScope) {
  const { pattern, ignoresCase, mode, before, after } = search;
  const { rgPath } = await import('@vscode/ripgrep');
  const shown = { content: [`-B${before}`, `-A${after}`, `-m${most + 1}`], files_with_matches: ['-m1'], count: [] }[
    mode
  ];
  const options = [
    '--no-config',
    '--no-messages',
    '--json',
    '--crlf',
    '--no-mmap',
    '--engine=auto',
    ignoresCase ? '-i' : '-s',
  ];
  const ripgrep = execa(rgPath, [...options, ...shown, '-e', pattern, '--', ...files], {
    cancelSignal: signal,
    buffer: { stdout: false },
    reject: false,
  });
  const found = new Map<string, string[]>();
  let lines: string[] = [];
  for await (const line of ripgrep) {
    const { type, data }: RipgrepEvent = JSON.parse(line);
    const file = data.path?.text ?? '';
    const name = displayPath(cwd, file);
    if (type === 'begin') lines = [];
    else if (type === 'end' && data.binary_offset === null)
      found.set(file, mode === 'content' ? lines : [mode === 'count' ? `${name}:${data.stats.matched_lines}` : name]);
    else if (mode === 'content' && (type === 'match' || type === 'context'))
      lines.push([name, data.line_number, clipped(data)].join(type === 'match' ? ':' : '-'));
  }
  const { stderr, exitCode, shortMessage } = await ripgrep;
  if (stderr || exitCode === undefined) throw new UserError(stderr || shortMessage);
  return found;
}

/** Searches files with ripgrep. `secrets` counts those that were left out because they may hold one. */
export async function searchLines(
  search: LineSearch,
  scope: SearchScope,
): Promise<{ lines: string[]; secrets: number }> {
  const isNamed = (file: string) => scope.named.includes(file);
  const allowed = scope.files.filter((file) => isNamed(file) || !isSecret(file));
  const lines: string[] = [];
  let secrets = scope.files.length - allowed.length;
  for (const batch of batchesOf(allowed)) {
    // A link that was only listed may lead anywhere, and a pipe would never end.
    const files = batch.filter((file) => ifExists(() => (isNamed(file) ? fs.statSync : fs.lstatSync)(file))?.isFile());
    const found = files.length > 0 ? await searchBatch(search, files, scope) : undefined;
    for (const file of files.filter((one) => found?.has(one))) {
      if (!isNamed(file) && holdsPrivateKey(atBestEffort(() => readText(file)) ?? '')) secrets++;
      else lines.push(...(found?.get(file) ?? []).slice(0, scope.most + 1));
      if (lines.length > scope.most) return { lines, secrets };
    }
  }
  return { lines, secrets };
}
