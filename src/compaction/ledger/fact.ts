import type { CountTokens } from '../../base/text/tokens';
import { displayPath } from '../../events/paths';
import { CUT_MARK, clip, clipMiddle } from '../clip';

/** One item of a ledger. It is worked out on demand, because few of a long session's facts fit. */
export interface Fact {
  /** Its offset in the log. */
  at: number;
  turn: number;
  /** What a focus is looked for in. */
  text: () => string;
  /** With about `tokens` for what it quotes. What names it, such as a path or a command, is whole at any size. */
  line: (tokens: number, matchAt?: number) => string;
}

/** What every fact is written with. */
export interface Pen {
  count: CountTokens;
  cwd: string;
  /** Makes the paths in a text relative to that folder. */
  relative: (text: string) => string;
  /** A file's path, as short as it can be. */
  path: (file: string) => string;
  /** A long folder outside `cwd` that holds several of the files. Their paths have `ELSEWHERE` for it. */
  elsewhere?: string;
  /** The names that the user and the agent have lately used, which are those that they care about. */
  spoken: ReadonlySet<string>;
}

/** Not a variable, which a shell would take for the root folder if it were pasted. */
export const ELSEWHERE = '{other}';
const LONG_FOLDER = 30;

function relativeTo(cwd: string): Pen['relative'] {
  const parts = cwd.replace(/[\\/]+$/, '').split(/[\\/]/);
  if (parts.length < 2) return (text) => text;
  const folder = parts.map((part) => part.replace(/[$()*+.?[\]^{|}]/g, '\\$&')).join('[\\\\/]+');
  const pattern = new RegExp(`(?<![\\w./\\\\:-])${folder}[\\\\/]+(?=[\\p{L}\\p{N}_.@*])`, parts[0] ? 'giu' : 'gu');
  return (text) => text.replace(pattern, '');
}

/** `files` are those that the ledger may name. */
export function penFor(cwd: string, files: Iterable<string>, spoken: Pen['spoken'], count: CountTokens): Pen {
  const held = new Map<string, number>();
  for (const file of [...new Set(files)].filter((it) => !it.startsWith(`${cwd}/`) && displayPath(cwd, it) === it))
    for (const { index } of file.matchAll(/[\\/]/g))
      if (index >= LONG_FOLDER) held.set(file.slice(0, index), (held.get(file.slice(0, index)) ?? 0) + 1);
  const saving = ([folder, files]: [string, number]) => folder.length * (files - 1);
  const elsewhere = [...held].filter(([, files]) => files >= 3).sort((a, b) => saving(b) - saving(a))[0]?.[0];
  const path = (file: string) => {
    const [here, there] = [displayPath(cwd, file), displayPath(elsewhere ?? '', file)];
    return here === file && there !== file ? `${ELSEWHERE}/${there}`.replace(/\/\.$/, '') : here;
  };
  // Each round of choosing writes many of the same lines again.
  const counts = new Map<string, number>();
  const remembered = (text: string) => counts.get(text) ?? (counts.set(text, count(text)).get(text) as number);
  return { count: remembered, cwd, relative: relativeTo(cwd), path, elsewhere, spoken };
}

/** From this size on, a clipped message keeps its end too, which holds its question or conclusion. */
const BOTH_ENDS = 140;
const ONLY_LEAD_IN = /^(?:.{0,80}[:：] )?\[…\]$/;

/** A fact that quotes a text. It has no line if the text is empty. */
export function quoting({ at, turn }: Pick<Fact, 'at' | 'turn'>, label: string, read: () => string, pen: Pen): Fact {
  let known: string | undefined;
  const text = () => (known ??= pen.relative(read()));
  const line = (tokens: number, matchAt = 0) => {
    const whole = text();
    const clipped = (tokens >= BOTH_ENDS ? clipMiddle : clip)(whole, tokens, pen.count).replace(
      /\[… \d+ characters cut\]/,
      CUT_MARK,
    );
    // A match deep in a long text would be what the clipping takes out.
    const from = whole.lastIndexOf('\n', matchAt) + 1;
    const skips = from > 0 && clipped !== whole && !/```|~~~/.test(whole);
    const body = skips ? `${CUT_MARK} ${clip(whole.slice(from), tokens, pen.count)}` : clipped;
    return body && !ONLY_LEAD_IN.test(body) ? `${label}${/^(?:```|~~~)/.test(body) ? '\n' : ''}${body}` : '';
  };
  return { at, turn, text, line };
}
