/** Takes the noise out of what models and tools wrote. */
import { isFields } from '../../base/fields';
import { inert } from '../../base/text/inert';
import type { CountTokens } from '../../base/text/tokens';
import { CUT_MARK, clip, FENCED } from '../clip';

const LONGEST_TEXT = 100_000;

/** No colour codes, spinners or blank lines. Of a huge text, only its two ends. */
export function tidy(text: string): string {
  const half = LONGEST_TEXT / 2;
  const ends = text.length > LONGEST_TEXT ? `${text.slice(0, half)}\n${text.slice(-half)}` : text;
  return inert(ends)
    .replace(/[\u2800-\u28ff]/g, '')
    .split('\n')
    .map((line) => line.trimEnd())
    .filter(Boolean)
    .join('\n')
    .trim();
}

/** Changes the text between code fences. A fence that was never closed is closed. */
function outsideFences(text: string, change: (prose: string) => string): string {
  let [changed, from] = ['', 0];
  for (const { 0: fenced, 1: mark = '', index } of text.matchAll(FENCED)) {
    changed += change(text.slice(from, index)) + fenced + (fenced.trimEnd().endsWith(mark) ? '' : `\n${mark}`);
    from = index + fenced.length;
  }
  return changed + change(text.slice(from));
}

/** A message as an item of a list: no headings, emphasis, rules or table frames. */
export const plainProse = (text: string): string =>
  tidy(
    outsideFences(tidy(text), (prose) =>
      prose
        .replace(/^[ |:*_=-]{3,}$/gm, '')
        .replace(/^#{1,6} +(.*?)[:：]?$/gm, '$1:')
        .replace(/(?<![\w/*])\*\*(?=[^\s*/])([^\n]{0,300}?[^\s/])\*\*(?![/*])/g, '$1')
        .replace(/^\|(.*)\|$/gm, (_row, cells: string) => `- ${cells.trim().replace(/ {2,}/g, ' ')}`),
    ),
  );

const CHEER =
  /^(?:(?:perfect|great|good|excellent|ok(?:ay)?|alright|good (?:morning|afternoon|evening)|got it|understood|i see|好的?|很好|太好了|完美|明白了?)(?:[.!,。！，]\s*|\s+[—-]\s+))+/i;
const INTENT =
  /^(?:(?:now|next|first|then|finally|also|so),? )*(?:let me|let's|let us|i'll|i will|i'm going to|i (?:also )?need to)\b|^(?:now|next)\b.*:$|^(?:now i|i now) (?:have|see|understand) (?:(?:the|a) )?(?:full|whole|clear|good|complete|comprehensive|everything|enough|all)\b|^(?:现在|接下来|下面|首先|然后)?，?(?:让我|我来|我先|我将|我们来)/i;
const TRAILING_INTENT = /(?:\s+[—–-]|[,;，；])\s*(?:so |now )?(?:let me|let's|让我)[^\n]*$/i;

/** What a message between calls found out, without its announcements of the calls that follow it. */
export const findingsIn = (message: string): string =>
  tidy(
    outsideFences(plainProse(message), (prose) =>
      prose.replace(/[^\n]+/g, (line) =>
        line
          .split(/(?<=[.!?]\s|[。！？])/)
          .map((sentence) => sentence.replace(CHEER, '').replace(TRAILING_INTENT, '. '))
          .filter((sentence) => !INTENT.test(sentence.trim().replaceAll('’', "'")))
          .join(''),
      ),
    ),
  ).replace(/[:：]$/, '.');

/** Arguments or a JSON result as `key: value`, with no quotes or braces. */
export function withoutJson(value: unknown): string {
  if (Array.isArray(value)) return value.map(withoutJson).join(value.some(isFields) ? '\n' : ', ');
  if (!isFields(value)) return String(value ?? '');
  return Object.entries(value)
    .flatMap(([key, field]) => (field === null || field === '' ? [] : `${key}: ${withoutJson(field)}`))
    .join(', ');
}

function parsed(text: string): string {
  try {
    return /^[[{]/.test(text) ? withoutJson(JSON.parse(text)) : text;
  } catch {
    return text;
  }
}

const NAMES_ERROR =
  /error\b|exception\b|\b(?:fail(?:ed|ure|s|ing)?|fatal|panic|denied|cannot|not found|no such)\b|[✗✘×]|错误|失败|异常|无法|找不到/i;
const NO_ERRORS = /\b0 (?:errors?|fail\w*)|(?:errors?|fail\w*): 0\b/gi;
const GIVES_RESULT =
  /\bpassed: \d|\b\d+ (?:passed|passing|files? changed)\b|\bsucce(?:ss|eded)|^https?:\S+$|通过|成功/i;
const LINE_TOKENS = 60;
const MAX_LINES = 400;
const LAST_LINES = 6;

/**
 * The lines of a tool's output that fit, in their order. With `isVerdict`, those that name an error or a result come
 * first and then the last ones, as suits a build or a test. Otherwise the first ones do, as suits a listing.
 */
export function gistOf(output: string, tokens: number, count: CountTokens, isVerdict: boolean): string {
  const bare = tidy(output).replace(/\n?<[^<>\n]*exit code -?\d+>$/, '');
  const lines = [...new Set(tidy(parsed(bare)).split('\n'))]
    .map((line) =>
      line
        .replace(/```+|~~~+|([-=─━_#*])\1{3,}/g, ' ')
        .replace(/\s+/g, ' ')
        .trim(),
    )
    .filter((line) => /[\p{L}\p{N}]/u.test(line));
  const places = [...lines.keys()];
  const matching = (pattern: RegExp) =>
    places.filter((at) => pattern.test((lines[at] as string).slice(0, 300).replace(NO_ERRORS, '')));
  const order = isVerdict
    ? [...matching(NAMES_ERROR), ...matching(GIVES_RESULT).reverse(), ...places.slice(-LAST_LINES).reverse()]
    : places;
  const taken = new Map<number, string>();
  let left = tokens;
  for (const at of new Set(order.slice(0, MAX_LINES))) {
    // One line is always given, since it is worth more than none.
    const line = clip(lines[at] as string, taken.size > 0 ? LINE_TOKENS : Math.max(tokens, LINE_TOKENS), count);
    if (line.endsWith(CUT_MARK) && line.length < 20) continue;
    if ((left -= count(line) + 1) < 0 && taken.size > 0) break;
    taken.set(at, line);
  }
  const shown = [...taken].sort(([a], [b]) => a - b).map(([, line]) => line);
  const gist = shown.join('\n');
  return gist && taken.size < lines.length && !gist.endsWith(CUT_MARK) ? `${gist} ${CUT_MARK}` : gist;
}

/** As Markdown code, whatever backticks it holds. */
export function asCode(text: string): string {
  const ticks = Math.max(0, ...Array.from(text.matchAll(/`+/g), ([run]) => run.length)) + 1;
  if (!text.includes('\n')) return ticks > 1 ? `${'`'.repeat(ticks)} ${text} ${'`'.repeat(ticks)}` : `\`${text}\``;
  const fence = '`'.repeat(Math.max(3, ticks));
  return `\n${fence}\n${text}\n${fence}\n`;
}
