import { type Fields, fieldsOf, listOf, textOf } from '../base/fields';
import { formatBytes } from '../base/text/format';
import { oneLine } from '../base/text/inert';
import { estimateTokens } from '../base/text/tokens';
import type { FindingSink } from './findings';
import { dataOf, type Line, rewriteData } from './line';

/** Providers refuse an image of more than 5 MB, in base64. */
const MAX_BINARY_BYTES = 5_000_000;
/** With the system prompt and the tools, a larger text leaves no room even for the request that would compact it. */
const SHARE_OF_LIMIT = 0.75;
const USUAL_LIMIT = 128_000;
const KEPT_CHARACTERS = 2000;

/** The first line that the model still gets. */
function contextStart(lines: Line[]): number {
  let [start, pending] = [0, -1];
  for (const [at, line] of lines.entries()) {
    if (line.agent || line.isUnread) continue;
    if (line.type === 'session.compaction_start') pending = at;
    else if (line.type === 'session.context_cleared') start = at;
    else if (line.type === 'session.compaction_complete') {
      const { success, summaryContent } = dataOf(line);
      if (success && summaryContent) start = pending < 0 ? at : pending;
      pending = -1;
    }
  }
  return start;
}

function shortened(text: string): string {
  const [head, tail] = [text.slice(0, KEPT_CHARACTERS), text.slice(-KEPT_CHARACTERS)];
  return `${head}\n[The middle of this text of ${formatBytes(Buffer.byteLength(text))} was taken out.]\n${tail}`;
}

/** Points out what is too large to send, and with `remove` takes it out. `limit` is the prompt limit in tokens. */
export function withoutOversized(lines: Line[], notes: FindingSink, remove: boolean, limit = USUAL_LIMIT): Line[] {
  const isTooLong = (text: unknown): text is string => estimateTokens(textOf(text)) > limit * SHARE_OF_LIMIT;
  const large = lines.filter(
    (line) => line.type === 'session.binary_asset' && line.length > MAX_BINARY_BYTES && !line.isUnread,
  );
  const assets = new Map(large.map((line) => [textOf(dataOf(line).assetId), line]));
  const dropped = new Set<Line>();
  const point = (at: Line, what: string, bytes: number, remedy: string) =>
    notes.oversized.push({
      at,
      kind: 'oversized',
      bytes,
      cause: `${what} of ${formatBytes(bytes)} is too large to send.`,
      remedy,
    });

  function withoutLargeItems(line: Line, items: unknown): unknown {
    const kept = listOf(items).filter((item) => {
      const { data, text, assetId, displayName } = fieldsOf(item);
      const asset = assets.get(textOf(assetId));
      const bytes = asset?.length ?? Buffer.byteLength(textOf(data) || textOf(text));
      if (bytes <= MAX_BINARY_BYTES && !isTooLong(text)) return true;
      point(
        line,
        displayName ? `The attachment ${oneLine(textOf(displayName), 80)}` : 'An attachment',
        bytes,
        'Take it out.',
      );
      if (asset) dropped.add(asset);
      return false;
    });
    return kept.length < listOf(items).length ? kept : items;
  }

  function withShorterTexts(line: Line, what: string, fields: Fields, sent: string, ...copies: string[]): Fields {
    const text = fields[sent];
    if (!isTooLong(text)) return fields;
    point(line, what, Buffer.byteLength(text), `Keep its first and last ${KEPT_CHARACTERS} characters.`);
    const long = [sent, ...copies].filter((key) => isTooLong(fields[key]));
    return { ...fields, ...Object.fromEntries(long.map((key) => [key, shortened(textOf(fields[key]))])) };
  }

  function lightened(line: Line, data: Fields): Fields {
    if (line.type === 'user.message') {
      const texts = withShorterTexts(
        line,
        'A prompt',
        data,
        data.transformedContent ? 'transformedContent' : 'content',
        'content',
      );
      return { ...texts, attachments: withoutLargeItems(line, data.attachments) };
    }
    if (data.success === false)
      return { error: withShorterTexts(line, "A tool's error", fieldsOf(data.error), 'message') };
    const result = withShorterTexts(line, "A tool's result", fieldsOf(data.result), 'content', 'detailedContent');
    return { result: { ...result, binaryResultsForLlm: withoutLargeItems(line, result.binaryResultsForLlm) } };
  }

  const start = contextStart(lines);
  for (const [at, line] of lines.entries()) {
    if (line.isUnread) {
      point(line, 'A line', line.length, 'Take it out.');
      dropped.add(line);
    }
    const isSent =
      at >= start && !line.agent && (line.type === 'user.message' || line.type === 'tool.execution_complete');
    if (line.isUnread || !isSent || (assets.size === 0 && line.length < Math.min(limit, MAX_BINARY_BYTES))) continue;
    const before = notes.oversized.length;
    const changes = lightened(line, dataOf(line));
    if (remove && notes.oversized.length > before) rewriteData(line, changes);
  }
  return remove ? lines.filter((line) => !dropped.has(line)) : lines;
}
