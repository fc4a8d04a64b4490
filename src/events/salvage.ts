import { type LogEvent, type LogRecord, parseEvent } from './record';

/** Quotes inside a JSON string are escaped, so this cannot be part of anyone's text. */
const RECORD_START = /\{\s{0,40}"type"\s{0,4}:\s{0,4}"[\w.]{1,80}"\s{0,4},\s{0,40}"data"\s{0,4}:/g;
const FILLER = /^(?:\s|\xef\xbb\xbf)*$/;

interface Scan {
  end: number;
  /** The object as valid JSON, one character for each byte. */
  json: string;
  /** What would close it, if it was cut short. */
  closing: string;
}

/** Follows one object to its closing brace, escaping raw control characters in strings and dropping NULs. */
function scanObject(text: string, start: number, limit: number): Scan {
  const closers: string[] = [];
  let json = '';
  let copied = start;
  let inString = false;
  let at = start;
  do {
    const character = text[at++] as string;
    if (character === '\0' || (inString && character < ' ')) {
      json += text.slice(copied, at - 1) + (character === '\0' ? '' : JSON.stringify(character).slice(1, -1));
      copied = at;
    } else if (inString) {
      if (character === '\\' && (text[at] as string) >= ' ') at++;
      else if (character === '"') inString = false;
    } else if (character === '"') inString = true;
    else if (character === '{') closers.push('}');
    else if (character === '[') closers.push(']');
    else if (character === '}' || character === ']') closers.pop();
  } while (at < limit && closers.length > 0);
  const end = Math.min(at, limit);
  return { end, json: json + text.slice(copied, end), closing: (inString ? '"' : '') + closers.reverse().join('') };
}

const parseBytes = (json: string): LogEvent | undefined =>
  json.includes('"type"') ? parseEvent(Buffer.from(json, 'latin1').toString()) : undefined;

/** Closes a record where it was cut or, if that is inside a key or an escape, a little earlier. */
function closeTorn(json: string): LogEvent | undefined {
  for (const end of [json.length, json.lastIndexOf('\\'), json.lastIndexOf(',"')]) {
    if (end <= 0) continue;
    const scan = scanObject(json, 0, end);
    const event = parseBytes(scan.json + scan.closing);
    if (event) return event;
  }
  return undefined;
}

function* salvagePiece(text: string, start: number, limit: number, base: number): Generator<LogRecord> {
  const piece = text.slice(start, limit);
  let reported = 0;
  function* junkUpTo(end: number): Generator<LogRecord> {
    const junk = piece.slice(reported, end);
    if (!FILLER.test(junk))
      yield { offset: base + start + reported, length: junk.trimEnd().length || junk.length, damage: 'unreadable' };
  }
  for (let at = piece.indexOf('{'); at >= 0; ) {
    const scan = scanObject(piece, at, piece.length);
    const event = scan.closing ? undefined : parseBytes(scan.json);
    const offset = base + start + at;
    if (event || scan.closing) {
      yield* junkUpTo(at);
      reported = scan.end;
    }
    if (event) yield { offset, length: scan.end - at, event, mended: true };
    else if (scan.closing) {
      const length = Math.max(1, piece.slice(at).trimEnd().length);
      yield { offset, length, damage: 'torn', salvage: closeTorn(scanObject(piece, at, at + length).json) };
    }
    at = piece.indexOf('{', scan.end);
  }
  yield* junkUpTo(piece.length);
}

/** Finds the records in a run of lines that are not sound, in time linear in its length. */
export function* salvageRecords(bytes: Buffer, base: number): Generator<LogRecord> {
  const text = bytes.toString('latin1');
  let start = 0;
  for (const { index } of text.matchAll(RECORD_START)) {
    yield* salvagePiece(text, start, index, base);
    start = index;
  }
  yield* salvagePiece(text, start, text.length, base);
}
