import {
  type Fields,
  fieldsOf,
  isFields,
  isTooDeep,
  listOf,
  MAX_NESTING,
  optionalText,
  positive,
  textOf,
} from '../base/fields';
import { decodeRecords } from './decode';
import { type Attachment, type Entry, type EntryBody, type Figure, type Place, PRODUCER, type ToolCall } from './entry';
import { baseName } from './paths';
import { type ByteSource, endOf, type LogRecord, type Span } from './record';
import { isWrapped, unwrapped } from './speech';
import { savingsIn, TRIM_FIELD, untrimmed } from './trimmed';
import { callUsageOf, usageTotalsOf } from './usage';

const placeOf = (context: Fields): Place => ({
  cwd: optionalText(context.cwd),
  gitRoot: optionalText(context.gitRoot),
  repository: optionalText(context.repository),
  branch: optionalText(context.branch),
});

const figureOf = (data: Fields): Figure => ({
  total: positive(data.currentTokens),
  system: positive(data.systemTokens),
  tools: positive(data.toolDefinitionsTokens),
  messages: data.conversationTokens === 0 ? 0 : positive(data.conversationTokens),
});

function callOf(callId: unknown, name: unknown, args: unknown): ToolCall {
  const given = typeof args === 'string' ? args : fieldsOf(args);
  return {
    callId: textOf(callId),
    name: textOf(name) || 'tool',
    args: isTooDeep(given) ? `(arguments nested more than ${MAX_NESTING} deep are not shown)` : given,
  };
}

function attachmentOf(value: unknown): Attachment {
  const { type, path, filePath, displayName, title, url, assetId, taggedFilesEntry, data, text, byteLength } =
    fieldsOf(value);
  return {
    type: textOf(type),
    name: textOf(displayName) || textOf(path) || textOf(title) || textOf(url) || textOf(type),
    path: optionalText(path ?? filePath),
    assetId: optionalText(assetId),
    listing: optionalText(taggedFilesEntry),
    bytes: (textOf(data) || textOf(text)).length || (assetId ? positive((Number(byteLength) * 4) / 3) : undefined),
  };
}

/** Text, also where a writer gave it as a list of parts. */
const contentOf = (value: unknown): string =>
  textOf(value) ||
  (Array.isArray(value) ? value : [value]).map((part) => textOf(part) || textOf(fieldsOf(part).text)).join('');

function prompt(data: Fields): EntryBody {
  const content = contentOf(data.content);
  const sent = textOf(data.transformedContent) || content;
  const human = (data.source ?? 'user') === 'user' && data.isAutopilotContinuation !== true;
  return {
    kind: 'prompt',
    // An approved plan has no content.
    text: isWrapped(content) ? unwrapped(content) : human && !content ? unwrapped(sent) : content,
    content,
    sent,
    attachments: listOf(data.attachments).map(attachmentOf),
    human,
    replayable: /^(?:user$|agent-)/.test(textOf(data.source ?? 'user')) && /\S/.test(content),
  };
}

const ASKED_VERBS: Record<string, string> = { shell: 'Run', write: 'Edit', read: 'Read', url: 'Fetch' };

function permissionAsked(data: Fields): EntryBody {
  const { fullCommandText, fileName, path, url, toolName, extensionName, kind, toolCallId } = fieldsOf(
    data.permissionRequest,
  );
  const file = textOf(fileName ?? path);
  const subject = textOf(fullCommandText ?? url ?? toolName ?? extensionName) || (file ? baseName(file) : textOf(kind));
  return {
    kind: 'permissionAsked',
    requestId: textOf(data.requestId),
    callId: textOf(toolCallId),
    question: `${Object.hasOwn(ASKED_VERBS, textOf(kind)) ? ASKED_VERBS[textOf(kind)] : 'Allow'} ${subject.trim()}?`,
  };
}

const EXIT_CODE = /<[^<>]*exit code (-?\d+)>\s*$/;

function callEnd(data: Fields): EntryBody {
  const result = fieldsOf(data.result);
  const metrics = fieldsOf(fieldsOf(data.toolTelemetry).metrics);
  const ok = typeof data.success === 'boolean' ? data.success : data.success !== 'false' && !data.error;
  const error = textOf(fieldsOf(data.error).message) || textOf(data.error);
  const text = (ok ? '' : error) || contentOf(result.content) || textOf(data.result);
  const exitCode = fieldsOf(data.shellExecution).exitCode ?? Number(EXIT_CODE.exec(text.slice(-120))?.[1]);
  return {
    kind: 'callEnd',
    callId: textOf(data.toolCallId),
    ok,
    text,
    detail: textOf(result.detailedContent),
    exitCode: Number.isInteger(exitCode) ? (exitCode as number) : undefined,
    isRefused: /^(?:rejected|denied)$/.test(textOf(fieldsOf(data.error).code)) || undefined,
    byUser: data.isUserRequested === true,
    model: optionalText(data.model),
    images: listOf(result.binaryResultsForLlm).map(attachmentOf),
    fileEdits: listOf(data.fileEdits)
      .filter(isFields)
      .map(({ path, kind }) => ({ path: textOf(path), kind: textOf(kind) })),
    tokens: positive(metrics.result_token_count),
    contextTokens: positive(metrics.context_current_tokens),
    limit: positive(metrics.context_token_limit),
  };
}

const isLongTier = ({ contextTier }: Fields) =>
  contextTier === undefined ? undefined : contextTier === 'long_context';

const start = (data: Fields): EntryBody => ({
  kind: 'start',
  place: placeOf(fieldsOf(data.context)),
  model: optionalText(data.selectedModel),
  producer: optionalText(data.producer),
  version: optionalText(data.copilotVersion),
  isLongContext: isLongTier(data),
});

const callStart = (data: Fields, byUser: boolean): EntryBody => ({
  kind: 'callStart',
  call: callOf(data.toolCallId, data.toolName, data.arguments),
  byUser,
});

const READERS = new Map(
  Object.entries<(data: Fields) => EntryBody>({
    'session.start': start,
    'session.resume': start,
    'session.context_changed': (data) => ({ kind: 'moved', place: placeOf(data) }),
    'session.model_change': (data) => ({
      kind: 'model',
      model: textOf(data.newModel),
      isLongContext: isLongTier(data),
    }),
    'session.auto_mode_resolved': (data) => ({ kind: 'model', model: textOf(data.chosenModel), isRouted: true }),
    'system.message': (data) => {
      const { promptVersion, variables } = fieldsOf(data.metadata);
      const ours = promptVersion === PRODUCER ? fieldsOf(variables) : {};
      return {
        kind: 'system',
        text: textOf(data.content),
        toolTokens: positive(ours.toolTokens),
        limit: positive(ours.limit),
      };
    },
    'system.notification': (data) => ({
      kind: 'prompt',
      text: '',
      content: '',
      sent: textOf(data.content),
      attachments: [],
      human: false,
    }),
    'user.message': prompt,
    'assistant.message': (data) => ({
      kind: 'reply',
      text: contentOf(data.content),
      reasoning: textOf(data.reasoningText),
      calls: listOf(data.toolRequests)
        .filter(isFields)
        .map((request) => callOf(request.toolCallId, request.name, request.arguments)),
      model: optionalText(data.model),
      outputTokens: positive(data.outputTokens),
    }),
    'assistant.turn_start': () => ({ kind: 'stepStart' }),
    'assistant.turn_end': () => ({ kind: 'stepEnd' }),
    'tool.execution_start': (data) => callStart(data, false),
    'tool.user_requested': (data) => callStart(data, true),
    'tool.execution_complete': callEnd,
    'permission.requested': permissionAsked,
    'permission.completed': (data) => ({
      kind: 'permissionAnswered',
      requestId: textOf(data.requestId),
      callId: textOf(data.toolCallId),
    }),
    'session.usage_record': (data) => {
      const usage = fieldsOf(data.usage);
      return {
        kind: 'usage',
        inputTokens: positive(usage.inputTokens),
        usage: callUsageOf(usage),
        toolTokens: positive(usage.toolTokenCount),
        limit: positive(usage.maxPromptTokens),
        isMainCall: (usage.interactionType ?? 'conversation-agent') === 'conversation-agent',
        isOurs: textOf(usage.apiCallId).startsWith(PRODUCER),
      };
    },
    'session.compaction_start': (data) => ({
      kind: 'compactionStart',
      figure: figureOf(data),
      limit: positive(data.tokenLimit),
    }),
    'session.compaction_complete': (data) => ({
      kind: 'compactionEnd',
      ok: data.success === true,
      summary: textOf(data.summaryContent),
      error: textOf(data.error),
      usage: isFields(data.compactionTokensUsed) ? callUsageOf(data.compactionTokensUsed) : undefined,
      checkpoint: positive(data.checkpointNumber),
      before: positive(data.preCompactionTokens),
      after: positive(data.postCompactionTokens),
      figure: figureOf(data),
      limit: positive(data.tokenLimit),
    }),
    'session.truncation': (data) => ({
      kind: 'notice',
      text: 'Copilot dropped older messages to fit the context.',
      topic: 'truncation',
      limit: positive(data.tokenLimit),
    }),
    'session.context_cleared': () => ({ kind: 'cleared' }),
    'subagent.started': (data) => ({
      kind: 'agentStart',
      callId: textOf(data.toolCallId),
      name: textOf(data.agentDisplayName) || textOf(data.agentName),
    }),
    abort: () => ({ kind: 'abort' }),
    'session.error': (data) => ({ kind: 'error', text: textOf(data.message), status: positive(data.statusCode) }),
    'session.warning': (data) => ({ kind: 'notice', text: textOf(data.message), topic: textOf(data.warningType) }),
    'session.info': (data) => ({ kind: 'notice', text: textOf(data.message), topic: textOf(data.infoType) }),
    'session.shutdown': (data) => ({
      kind: 'shutdown',
      figure: figureOf(data),
      model: optionalText(data.currentModel),
      totals: usageTotalsOf(data),
    }),
    'session.usage_checkpoint': (data) => ({ kind: 'spent', totals: usageTotalsOf(data) }),
  }),
);

/** A trimmed event is read twice: as it is sent now, and as it first was. */
function bodyOf(type: string, data: Fields): EntryBody {
  const read = READERS.get(type);
  const now = read?.(data) ?? { kind: 'other', type };
  if (!read || !data[TRIM_FIELD] || (now.kind !== 'prompt' && now.kind !== 'callEnd')) return now;
  const [text, attachments] = now.kind === 'prompt' ? [now.sent, now.attachments] : [now.text, now.images];
  return Object.assign(read(untrimmed(data)), { trimmed: { text, attachments, savings: savingsIn(data) } });
}

export function interpret(record: LogRecord): Entry {
  const { offset, length, event } = record;
  if (!event) {
    const text = textOf(fieldsOf(record.salvage?.data).content);
    return { kind: 'damage', damage: record.damage, text, offset, length, id: '', time: 0, mended: false };
  }
  const data = fieldsOf(event.data);
  return Object.assign(bodyOf(event.type, data), {
    offset,
    length,
    id: textOf(event.id),
    time: Date.parse(textOf(event.timestamp)) || 0,
    agent: optionalText(event.agentId) ?? optionalText(data.parentToolCallId),
    mended: record.mended,
  });
}

export function* readEntries(source: ByteSource, from = 0, to = source.size): Generator<Entry> {
  for (const record of decodeRecords(source, from, to)) yield interpret(record);
}

/** Reads again an entry whose span a fold kept. Undefined if the log no longer has anything there. */
export const readEntry = (source: ByteSource, span: Span): Entry | undefined =>
  readEntries(source, span.offset, Math.min(endOf(span), source.size)).next().value;
