import type { CountTokens } from '../../base/text/tokens';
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
}

/** From this size on, a clipped message keeps its end too, which holds its question or conclusion. */
const BOTH_ENDS = 140;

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
    return body && body !== CUT_MARK ? `${label}${/^(?:```|~~~)/.test(body) ? '\n' : ''}${body}` : '';
  };
  return { at, turn, text, line };
}
