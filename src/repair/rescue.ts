import { parseJson, textOf } from '../base/fields';
import { mendStrings } from '../events/json-scan';
import type { LogEvent } from '../events/record';
import { typeByKeys } from '../events/salvage';

// The last resort for bytes that a repair is about to remove or rewrite. It trusts no structure: it cuts them at each
// quote, and looks for a message's words among the pieces.

const QUOTE = /"(?<=(?:^|[^\\])(?:\\\\)*")/;
const TYPE = /"type"\s*:\s*"(\w+\.[\w.]+)"|((?:user|assistant)\.message)"\s*,\s*"data"/;
const MESSAGE_KEY = /ontent"\s*:|"toolRequests"|(?:user|assistant)\.message|"\},"id":"/;
/** These have a `content` too, which no one said. */
const NO_MESSAGE = /^(?:system|model|skill|hook|tool)\./;
const AFTER_CONTENT = /","(?:transformedContent|toolRequests)"/;
/** A single word at the start that may be the end of a message, unless it is the end of an id. */
const LAST_WORD = /^(?![\da-f-]*")[^"]*"(?:\},"id"|,"(?:transformedContent|toolRequests)"|\}?\s*$)/;

/** Also what is left of such a key after a cut. */
const isTextKey = (key: string) =>
  key === 'text' || ['content', 'transformedContent'].some((whole) => whole.endsWith(key));
const isColon = (piece = '') => /^ *: *$/.test(piece);
const isPunctuation = (piece: string) => /^[\s\d:,.{}[\]-]*$/.test(piece.replace(/true|false|null|\de\+?/gi, ''));

/** A piece may end in the middle of an escape. */
const unescaped = (piece: string) =>
  textOf(parseJson(mendStrings(Buffer.from(`"${piece.replace(/\\+(?:u[0-9a-f]{0,3})?$/i, '')}"`)).toString()));

/** The pieces that are a message's text, or words that belong to no key. */
function textsIn(stretch: string): { text: string; key?: string }[] {
  const pieces = stretch.split(QUOTE);
  return pieces.flatMap((piece, at) => {
    const key = isColon(pieces[at - 1]) ? (pieces[at - 2] ?? '') : undefined;
    const isLoose = !isPunctuation(piece) && (/\s|[^ -~]/.test(piece.trim()) || (at === 0 && LAST_WORD.test(stretch)));
    // A value that runs over the end of a line may have swallowed the rest of another record.
    const hasKey = key !== undefined && !/\W/.test(key);
    const isText = (hasKey && isTextKey(key)) || (isLoose && (!hasKey || piece.includes('\n')));
    const text = isText ? unescaped(piece).trim() : '';
    return text ? { text, key } : [];
  });
}

function stringsIn(event: LogEvent | undefined): Set<string> {
  const values: unknown[] = [event];
  for (const value of values)
    if (typeof value === 'object' && value) for (const entry of Object.entries(value)) values.push(...entry);
  return new Set(values.flatMap((value) => (typeof value === 'string' ? value.trim() : [])));
}

function typeOf(stretch: string): string | undefined {
  // The start of one record may have run into the end of another.
  if (stretch.trim().includes('\n')) return undefined;
  if (stretch.includes('"role":"system"')) return 'system.message';
  const [, whole, part] = TYPE.exec(stretch) ?? [];
  const named = whole ?? part ?? '';
  if (named.endsWith('.message') || NO_MESSAGE.test(named)) return named;
  // `content` alone tells only where it is known to be the first key.
  return typeByKeys((key) =>
    key === 'content' ? /"data"\s*:\s*\{\s*"content"/.test(stretch) : stretch.includes(`"${key}":`),
  );
}

/**
 * Events, with no envelope, for the words in these bytes that `kept` lacks. Words whose speaker is not certain become a
 * notice, which is shown and never sent: a tool's output must not come back as something that the user said.
 */
export function rescuedFrom(bytes: Buffer, kept: LogEvent | undefined): LogEvent[] {
  const whole = bytes.toString();
  if (!MESSAGE_KEY.test(whole)) return [];
  const known = stringsIn(kept);
  const isKept = (text: string) => known.has(text) || [...known].some((string) => string.includes(text));
  // What lies on the two sides of a hole may be parts of two records.
  return whole.split(/\0+/).flatMap((stretch) => {
    const type = typeOf(stretch) ?? '';
    if (NO_MESSAGE.test(type)) return [];
    const texts = textsIn(stretch);
    const lost = texts.filter(({ text }) => !isKept(text));
    if (lost.length === 0) return [];
    const joined = (list: typeof lost) => list.map(({ text }) => text).join('\n');
    const sent = lost.filter(({ key }) => key === 'transformedContent');
    const content = joined(lost.filter((each) => !sent.includes(each)));
    // Only `transformedContent` is sent, so one that was cut would hide the prompt.
    const data = joined(sent).includes(content)
      ? { content, transformedContent: joined(sent) }
      : { content: joined(lost) };
    // Words that have lost their key may be those of any field, unless the field after `content` is still there.
    const isCertain =
      lost.length === texts.length && (AFTER_CONTENT.test(stretch) || lost.every(({ key }) => key?.includes('tent')));
    return type.endsWith('.message') && isCertain
      ? { type, data }
      : {
          type: 'session.info',
          data: { infoType: 'recovered', message: `Recovered from a damaged line: ${joined(lost)}` },
        };
  });
}
