/** Which of a log's history a light fork keeps: what Copilot's replay still reads once a compaction has replaced it. */
import { fieldsOf, listOf, textOf } from '../../base/fields';
import { decodeRecords, recordsContaining } from '../../events/decode';
import { encodeEvent } from '../../events/encode';
import type { Entry } from '../../events/entry';
import { isConversation } from '../../events/entry';
import { interpret } from '../../events/interpret';
import type { LogEvent, LogRecord } from '../../events/record';
import { TRIM_FIELD } from '../../events/trimmed';
import { entriesWith, foldOf } from '../index/sparse-fold';
import { entriesBefore, type Log } from './log';

/** The steps of the agent's work. A type that is not listed is kept, also one that is not known. */
const STEPS =
  /^(?:(?:assistant|tool|hook|model|program|external_tool)\.|permission\.(?:requested|completed)$|subagent\.(?:started|completed|failed|configured)$|session\.usage_record$|system\.notification$)/;
/** Each of these takes the place of the one before. */
const SUPERSEDED = new Set(['system.message', 'session.usage_checkpoint']);
/** A longer prompt is kept without its attachments and envelope, which a compaction does not repeat. */
const LONGEST_PROMPT_BYTES = 4000;

/** A reply without the record of its call would count as one more call. */
function stepStartOf(log: Log, reply: Entry): number {
  for (const entry of entriesBefore(log, reply.offset))
    if (!entry.agent && (entry.kind === 'usage' || isConversation(entry)))
      return entry.kind === 'usage' ? entry.offset : reply.offset;
  return reply.offset;
}

/** Where the part of the log begins that a light fork copies whole. Undefined if nothing before `to` was compacted. */
export function replacedUpTo(log: Log, to = log.size): number | undefined {
  const { compactedTo } = foldOf(entriesWith(log, ['"session.compaction_'], to)).context;
  if (compactedTo === undefined) return undefined;
  // A compaction that began in the middle of a step leaves that step in the window.
  for (const entry of entriesBefore(log, compactedTo))
    if (!entry.agent && (entry.kind === 'reply' || entry.kind === 'compactionEnd'))
      return entry.kind === 'reply' && entry.calls.length > 0 ? stepStartOf(log, entry) : compactedTo;
  return compactedTo;
}

/** An image is stored once, so a message in the window may name one from long before. */
function assetsNamed(log: Log, from: number): Set<string> {
  const entries = Array.from(recordsContaining(log, '"assetId"', from), interpret);
  const named = entries.flatMap((it) =>
    it.kind === 'prompt' ? it.attachments : it.kind === 'callEnd' ? it.images : [],
  );
  return new Set(named.flatMap(({ assetId }) => assetId ?? []));
}

function lightPrompt(event: LogEvent, length: number): string | undefined {
  const { attachments, transformedContent, [TRIM_FIELD]: _, ...data } = fieldsOf(event.data);
  const namesAsset = listOf(attachments).some((attachment) => fieldsOf(attachment).assetId);
  if (length <= LONGEST_PROMPT_BYTES && !namesAsset) return undefined;
  // An approved plan has no content.
  return encodeEvent({ ...event, data: textOf(data.content) ? data : { ...data, transformedContent } });
}

/** The lines to keep of those between `from` and `replacedUpTo`, each with its end. Every event keeps its id. */
export function* lightLines(log: Log, from: number, to: number): Generator<Buffer> {
  const assets = assetsNamed(log, to);
  const kept = new Map<string | number, LogRecord>();
  for (const record of decodeRecords(log, from, to)) {
    const { event, offset } = record;
    if (!event) {
      // Doctor may yet recover words from it.
      if (record.damage === 'torn') kept.set(offset, record);
      continue;
    }
    const data = fieldsOf(event.data);
    if (event.agentId || data.parentToolCallId || STEPS.test(event.type)) continue;
    if (event.type === 'session.binary_asset' && !assets.has(textOf(data.assetId))) continue;
    const key = SUPERSEDED.has(event.type) ? event.type + textOf(data.role) : offset;
    kept.delete(key);
    kept.set(key, record);
  }
  for (const { event, offset, length } of kept.values()) {
    const prompt = event?.type === 'user.message' && lightPrompt(event, length);
    yield prompt ? Buffer.from(prompt) : Buffer.concat([log.read(offset, length), Buffer.from('\n')]);
  }
}
