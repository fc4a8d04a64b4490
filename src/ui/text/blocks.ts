import { plural } from '../../base/text/format';
import { splitParts } from '../../base/text/parts';
import type { Role } from '../../base/text/roles';
import type { Entry, EntryOf, ToolCall } from '../../events/entry';
import { summaryMarkdown } from '../../events/summary-text';
import type { Passage } from '../../sessions/passages';
import { callPassages, compactionLabel, damageText } from '../../sessions/passages';

export type BlockBody =
  /** `isFirst` marks the part that begins its message. */
  | ({ kind: 'text' | 'prompt'; isFirst: boolean } & Passage)
  | { kind: 'call'; call?: ToolCall; result?: EntryOf<'callEnd'> }
  | { kind: 'line'; text: string; role: Role; mark: string }
  | { kind: 'rule'; text: string };

/** The unit of scrolling and selecting. Laying one out takes a bounded time. */
export type Block = BlockBody & {
  key: string;
  /** What it belongs to, where its kind does not say. */
  tag?: 'call' | 'agent' | 'reasoning' | 'attachment' | 'queued' | 'streaming';
  /** The entries that it shows. */
  entries: Entry[];
  depth: number;
  /** Absent on a block that does not fold. */
  isOpen?: boolean;
};

export const passageBlocks = (
  key: string,
  passage: Passage,
  more: Partial<Pick<Block, 'depth' | 'entries' | 'tag'>> & { kind?: 'prompt' } = {},
): Block[] =>
  splitParts(passage.text, passage.format).map((text, part) => ({
    ...{ depth: 0, entries: [], ...passage, ...more },
    kind: more.kind ?? 'text',
    text,
    isFirst: part === 0,
    key: `${key}.${part}`,
  }));

/** Bookkeeping that says nothing to a reader. Any other type that ctxdeck does not know is named on screen. */
const QUIET_EVENTS =
  /^(?:hook|model|subagent|assistant|human_response|permission|tool)\.|^session\.(?:usage_\w+|binary_asset|permissions_changed|plan_changed|workspace_file_changed|task_complete|mode_\w+|tools_updated|title_changed|idle)$/;

export interface BlockOptions {
  cwd: string;
  isOpen(key: string): boolean;
}

/** A block whose contents are only worked out if it is open. */
type Fold = { block: Block; contents?: () => Block[] };

/** One row stands for at most this much of a sub-agent's log, so that a screen never needs all of it. */
const AGENT_RUN_BYTES = 500_000;

function foldsOf(entries: readonly Entry[], depth: number, options: BlockOptions): Fold[] {
  const folds: Fold[] = [];
  const calls = new Map<string, Extract<Block, { kind: 'call' }>>();
  const callKeys = new Set<string>();
  const agentNames = new Map<string, string>();
  const runs = new Map<string, Entry[]>();
  const add = (entry: Entry, key: string, body: BlockBody & Pick<Block, 'tag'>, passages?: () => Passage[]) => {
    const block: Block = { ...body, key, entries: [entry], depth };
    const inner = { depth: depth + 1, entries: block.entries, tag: block.tag };
    const contents =
      passages && (() => passages().flatMap((passage, at) => passageBlocks(`${key}/${at}`, passage, inner)));
    folds.push({ block, contents });
    runs.clear();
    return block;
  };
  const addText = (entry: Entry, passage: Passage, kind?: 'prompt') => {
    for (const block of passageBlocks(`text@${entry.offset}`, passage, { depth, entries: [entry], kind }))
      folds.push({ block });
    runs.clear();
  };
  const addLine = (entry: Entry, mark: string, text: string, role: Role = 'muted') =>
    add(entry, `line@${entry.offset}`, { kind: 'line', mark, text, role });
  const addFolded = (entry: Entry, name: string, text: string, tag?: 'reasoning') =>
    add(
      entry,
      `${name}@${entry.offset}`,
      { kind: 'line', mark: '', text: `${name}: ${text.slice(0, 400)}`, role: 'muted', tag },
      () => [{ text, format: 'plain', role: 'muted' }],
    );
  const addCall = (entry: Entry, callId: string, call?: ToolCall) => {
    const key = callKeys.has(callId) ? `call:${callId}@${entry.offset}:${folds.length}` : `call:${callId}`;
    const block = add(entry, key, { kind: 'call', call, tag: 'call' }, () =>
      callPassages(call, block.result, options.cwd),
    ) as Extract<Block, { kind: 'call' }>;
    callKeys.add(callId);
    calls.set(callId, block);
    return block;
  };
  const addToRun = (entry: Entry, agent: string) => {
    const id = `${agent}:${Math.floor(entry.offset / AGENT_RUN_BYTES)}`;
    if (!runs.has(id)) {
      const run: Entry[] = [];
      runs.set(id, run);
      const block: Block = {
        kind: 'line',
        mark: '',
        role: 'tool',
        text: agent,
        tag: 'agent',
        key: `agent@${entry.offset}`,
        entries: run,
        depth,
      };
      folds.push({ block, contents: () => blocksOf(run, options, depth + 1) });
    }
    runs.get(id)?.push(entry);
  };

  let model: string | undefined;
  for (const entry of entries) {
    if (entry.kind === 'agentStart') agentNames.set(entry.agent ?? entry.callId, entry.name);
    if (entry.agent && depth === 0) {
      if (['prompt', 'reply', 'callStart', 'callEnd', 'error'].includes(entry.kind)) addToRun(entry, entry.agent);
      continue;
    }
    switch (entry.kind) {
      case 'prompt':
        if (entry.human && !entry.agent) addText(entry, { text: entry.text.trimEnd(), format: 'plain' }, 'prompt');
        else addFolded(entry, entry.agent ? 'task' : 'system', entry.text || entry.sent);
        for (const [at, { name, type }] of entry.attachments.entries())
          add(entry, `attachment${at}@${entry.offset}`, {
            kind: 'line',
            mark: '+',
            text: `${name} (${type || 'attachment'})`,
            role: 'muted',
            tag: 'attachment',
          });
        break;
      case 'reply':
        if (entry.reasoning.trim()) addFolded(entry, 'reasoning', entry.reasoning.trim(), 'reasoning');
        if (entry.text.trim()) addText(entry, { text: entry.text.trimEnd(), format: 'markdown' });
        for (const call of entry.calls) addCall(entry, call.callId, call);
        break;
      case 'callStart':
        if (calls.has(entry.call.callId)) calls.get(entry.call.callId)?.entries.push(entry);
        else addCall(entry, entry.call.callId, entry.call);
        break;
      case 'callEnd': {
        const block = calls.get(entry.callId) ?? addCall(entry, entry.callId);
        block.result = entry;
        block.entries.push(entry);
        calls.delete(entry.callId);
        break;
      }
      case 'compactionEnd':
        if (entry.ok)
          add(entry, `compaction@${entry.offset}`, { kind: 'rule', text: compactionLabel(entry) }, () => [
            { text: summaryMarkdown(entry.summary), format: 'markdown' },
          ]);
        else addLine(entry, '!', `A compaction did not finish. ${entry.error}`, 'warning');
        break;
      case 'cleared':
        add(entry, `cleared@${entry.offset}`, { kind: 'rule', text: 'context cleared' });
        break;
      case 'error':
        addLine(entry, '✗', entry.text, 'error');
        break;
      case 'abort':
        addLine(entry, '■', 'Cancelled', 'warning');
        break;
      case 'notice':
        if (entry.text) addLine(entry, '·', entry.text);
        break;
      case 'model':
        if (model && entry.model !== model && entry.model !== 'auto') addLine(entry, '·', `Model: ${entry.model}`);
        if (entry.model !== 'auto') model = entry.model;
        break;
      case 'moved': {
        const text = `Folder: ${entry.place.cwd}`;
        const last = folds.at(-1)?.block;
        if (last?.kind !== 'line' || last.text !== text) addLine(entry, '·', text);
        break;
      }
      case 'damage':
        addLine(entry, '!', damageText(entry), 'warning');
        if (entry.text) addText(entry, { text: entry.text, format: 'plain', role: 'muted' });
        break;
      case 'other':
        if (!QUIET_EVENTS.test(entry.type)) addLine(entry, '·', `${entry.type} event`);
        break;
    }
  }
  for (const { block } of folds) {
    if (block.kind !== 'line' || block.tag !== 'agent') continue;
    const steps = block.entries.filter((entry) => entry.kind === 'reply').length;
    block.text = `${['sub-agent', agentNames.get(block.text)].filter(Boolean).join(' ')} · ${plural(steps, 'step')}`;
  }
  return folds;
}

/** A stretch of the log as a reader sees it: calls joined with their results, and the rest folded away. */
export function blocksOf(entries: readonly Entry[], options: BlockOptions, depth = 0): Block[] {
  return foldsOf(entries, depth, options).flatMap(({ block, contents }) => {
    if (!contents) return block;
    block.isOpen = options.isOpen(block.key);
    return block.isOpen ? [block, ...contents()] : block;
  });
}
