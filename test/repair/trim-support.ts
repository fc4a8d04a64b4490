import { TRIM_FIELD } from '../../src/events/trimmed';
import { trimNow } from '../../src/repair/trim/plan';
import { withLog } from '../../src/store/home/log';
import { foldOf } from '../../src/store/index/sparse-fold';
import { changeSession } from '../../src/store/journal/change';
import { call, eventsOf } from '../support/events';
import { schemaFaults } from '../support/schema';

export const output = (name: string, lines = 60) =>
  Array.from({ length: lines }, (_, at) => `${name} line ${at} of the output`).join('\n');

/** So many views, each of a file of its own with a long text. */
export const views = (count: number, name = 'file') =>
  Array.from({ length: count }, (_, at) => call('view', { path: `${name}${at}.txt` }, output(`${name}${at}`)));

export const compaction = (summaryContent = 'So far.', checkpointNumber = 1) => [
  { type: 'session.compaction_start', data: {} },
  { type: 'session.compaction_complete', data: { success: true, summaryContent, checkpointNumber } },
];

export const shutdown = (conversationTokens: number) => ({
  type: 'session.shutdown',
  data: {
    systemTokens: 5000,
    toolDefinitionsTokens: 5000,
    conversationTokens,
    currentTokens: conversationTokens + 10_003,
  },
});

export const trim = (box, ref, target = { kind: 'old' }) =>
  changeSession(ref, (it) => trimNow(box.environment, it, target));

/** The published schema lists no field of ours. Copilot itself keeps one, as test/interop shows. */
export const schemaFaultsBesideTrims = (ref) =>
  schemaFaults(eventsOf(ref).map(({ data: { [TRIM_FIELD]: _, ...data }, ...event }) => ({ ...event, data })));

export const windowOf = (ref) => withLog(ref.log, (log) => foldOf(log.entries()).context.messages(log.entryAt));

/** Each entry as a reader gets it, without its place and what the model gets in its stead. */
export const readerView = (ref) =>
  withLog(ref.log, (log) => Array.from(log.entries(), (entry) => ({ ...entry, offset: 0, length: 0, trimmed: 0 })));
