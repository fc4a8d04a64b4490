import { plural } from '../../../base/text/format';
import type { Role } from '../../../base/text/roles';
import type { Entry, EntryOf, ToolCall } from '../../../events/entry';
import { startsTurn } from '../../../events/entry';
import { answerIn, asksUser, isWrapped, saidIn, speaks } from '../../../events/speech';
import { summaryMarkdown } from '../../../events/summary-text';
import type { Passage } from '../../../sessions/passages';
import { callPassages, compactionLabel, damageText } from '../../../sessions/passages';
import type { Block, BlockBody, CallBody } from '../../text/blocks';
import { passageBlocks } from '../../text/blocks';
import { type Fold, RUN_BYTES, withRuns } from './runs';

export interface BlockOptions {
  cwd: string;
  /** Prompts and answers alone. */
  isBrief?: boolean;
  /** The log goes on after these entries, so a result may be yet to load. */
  hasLater?: boolean;
  isOpen(key: string, isOpenAtFirst: boolean): boolean;
}

/** Bookkeeping that says nothing to a reader. Any other type that ctxdeck does not know is named on screen. */
const QUIET_EVENTS =
  /^(?:hook|model|subagent|assistant|human_response|permission|tool)\.|^session\.(?:usage_\w+|binary_asset|permissions_changed|plan_changed|workspace_file_changed|task_complete|mode_\w+|tools_updated|title_changed|idle)$/;
const AGENT_KINDS: readonly Entry['kind'][] = ['prompt', 'reply', 'callStart', 'callEnd', 'error'];
/** A prompt with more lines than this, which is mostly a paste, shows only the first few. */
const LONG_PROMPT = /^((?:.*\n){8})((?:.*\n){20}[\s\S]*)/;

/** Whether the brief view may need an entry. A result does not name its tool, so an answer is told by how it starts. */
export function isInBrief(entry: Entry): boolean {
  if (entry.agent) return false;
  if (entry.kind === 'reply') return entry.calls.length === 0 || entry.calls.some(speaks);
  if (entry.kind === 'callEnd') return /^(?:User |The user |Plan )/.test(entry.text);
  return startsTurn(entry) || ['compactionEnd', 'cleared', 'error', 'abort', 'damage'].includes(entry.kind);
}

const foldsOfText = (...given: Parameters<typeof passageBlocks>): Fold[] =>
  passageBlocks(...given).map((block) => ({ block }));

/** Joins calls with their results, and folds away what a reader can skip. `isInAgent` is for a sub-agent's own entries. */
class Folder {
  readonly folds: Fold[] = [];
  /** The calls that have no result yet. One that only speaks has no block. */
  readonly #calls = new Map<string, (Block & CallBody) | undefined>();
  readonly #callKeys = new Set<string>();
  readonly #agentNames = new Map<string, string>();
  readonly #agentRuns = new Map<string, Block & { kind: 'line' }>();
  #model?: string;

  constructor(
    entries: readonly Entry[],
    private readonly options: BlockOptions,
    private readonly isInAgent = false,
  ) {
    for (const entry of entries) this.#push(entry);
    for (const block of this.#calls.values())
      if (block && block.stage !== 'over' && options.hasLater) block.stage = 'unread';
  }

  #add<Body extends BlockBody & Pick<Block, 'tag'>>(entry: Entry, key: string, body: Body, passages?: () => Passage[]) {
    const block = { ...body, key, entries: [entry], depth: 0 };
    const contents =
      passages &&
      (() =>
        passages().flatMap((passage, at) =>
          foldsOfText(`${key}/${at}`, passage, { entries: block.entries, tag: block.tag }),
        ));
    this.folds.push({ block, contents });
    this.#agentRuns.clear();
    return block;
  }

  #addText(entry: Entry, passage: Passage, kind?: 'prompt', tag?: 'answer'): void {
    this.folds.push(...foldsOfText(`text@${entry.offset}`, passage, { entries: [entry], kind, tag }));
    this.#agentRuns.clear();
  }

  #addLine(entry: Entry, mark: string, text: string, role: Role = 'muted'): void {
    this.#add(entry, `line@${entry.offset}`, { kind: 'line', mark, text, role });
  }

  #addFolded(
    entry: Entry,
    name: string,
    text: string,
    tag?: 'reasoning' | 'attachment',
    label = `${name}: ${text.slice(0, 400)}`,
  ): void {
    const line = { kind: 'line', mark: '', text: label, role: 'muted', tag } as const;
    this.#add(entry, `${name}@${entry.offset}`, line, () => [{ text, format: 'plain', role: 'muted' }]);
  }

  #addCall(entry: Entry, callId: string, call?: ToolCall): (Block & CallBody) | undefined {
    const key = this.#callKeys.has(callId) ? `call:${callId}@${entry.offset}:${this.folds.length}` : `call:${callId}`;
    const isShown = !call || asksUser(call) || !(speaks(call) || this.options.isBrief);
    const body: CallBody & { tag: 'call' } = { kind: 'call', call, stage: 'asked', tag: 'call' };
    const block: (Block & CallBody) | undefined = isShown
      ? this.#add(entry, key, body, () => callPassages(call, block?.result, this.options.cwd))
      : undefined;
    this.#callKeys.add(callId);
    this.#calls.set(callId, block);
    return block;
  }

  #addResult(result: EntryOf<'callEnd'>): void {
    const isKnown = this.#calls.has(result.callId);
    const isShown = !this.options.isBrief && (!isKnown || !result.ok);
    const block = this.#calls.get(result.callId) ?? (isShown ? this.#addCall(result, result.callId) : undefined);
    this.#calls.delete(result.callId);
    const answer = answerIn(result, block?.call);
    if (block) block.result = result;
    block?.entries.push(result);
    if (answer === undefined) return;
    // An answer takes its question's place. A refused call stays above the reason.
    if (result.ok)
      this.folds.splice(
        this.folds.findLastIndex((fold) => fold.block === block),
        1,
      );
    this.#addText(result, { text: answer.trimEnd(), format: 'plain' }, 'prompt', 'answer');
  }

  #addPrompt(entry: EntryOf<'prompt'>): void {
    const [, start = entry.text, rest] = LONG_PROMPT.exec(entry.text.trimEnd()) ?? [];
    if (!startsTurn(entry)) this.#addFolded(entry, entry.agent ? 'task' : 'system', entry.text || entry.sent);
    else {
      this.#endCalls();
      this.#addText(entry, { text: start.trimEnd(), format: 'plain' }, 'prompt');
      if (rest) this.#addFolded(entry, 'rest', rest, 'attachment', `${rest.split('\n').length} more lines`);
      if (isWrapped(entry.content))
        this.#addFolded(entry, 'envelope', entry.content, 'attachment', 'as the editor sent it');
    }
    for (const [at, { name, type }] of entry.attachments.entries()) {
      const text = `${name} (${type || 'attachment'})`;
      this.#add(entry, `attachment${at}@${entry.offset}`, {
        kind: 'line',
        mark: '+',
        text,
        role: 'muted',
        tag: 'attachment',
      });
    }
  }

  #addToAgentRun(entry: Entry, agent: string): void {
    const id = `${agent}:${Math.floor(entry.offset / RUN_BYTES)}`;
    let block = this.#agentRuns.get(id);
    if (!block && AGENT_KINDS.includes(entry.kind)) {
      const entries: Entry[] = [];
      block = {
        kind: 'line',
        mark: '',
        role: 'tool',
        text: '',
        tag: 'agent',
        key: `agent@${entry.offset}`,
        entries,
        depth: 0,
      };
      this.#agentRuns.set(id, block);
      this.folds.push({ block, contents: () => withRuns(new Folder(entries, this.options, true).folds) });
    }
    if (!block || !(AGENT_KINDS.includes(entry.kind) || entry.kind.startsWith('permission'))) return;
    block.entries.push(entry);
    block.steps = (block.steps ?? 0) + Number(entry.kind === 'reply');
    block.text = `${['sub-agent', this.#agentNames.get(agent)].filter(Boolean).join(' ')} · ${plural(block.steps, 'step')}`;
    block.remark = entry.kind === 'permissionAsked' ? [['asks for permission', 'warning']] : undefined;
  }

  /** What was open when a turn was cancelled, or when the next began, gets no result. */
  #endCalls(): void {
    for (const block of this.#calls.values()) if (block) block.stage = 'over';
  }

  #push(entry: Entry): void {
    if (entry.kind === 'agentStart') this.#agentNames.set(entry.agent ?? entry.callId, entry.name);
    if (entry.agent && !this.isInAgent) {
      this.#addToAgentRun(entry, entry.agent);
      return;
    }
    switch (entry.kind) {
      case 'prompt':
        this.#addPrompt(entry);
        break;
      case 'reply': {
        const [reasoning, said] = [entry.reasoning.trim(), saidIn(entry).trimEnd()];
        if (reasoning && !this.options.isBrief) this.#addFolded(entry, 'reasoning', reasoning, 'reasoning');
        if (said) this.#addText(entry, { text: said, format: 'markdown' });
        for (const call of entry.calls) this.#addCall(entry, call.callId, call);
        break;
      }
      case 'callStart': {
        const { callId } = entry.call;
        const block = this.#calls.has(callId) ? this.#calls.get(callId) : this.#addCall(entry, callId, entry.call);
        if (block && block.entries[0] !== entry) block.entries.push(entry);
        if (block && block.stage !== 'permission') Object.assign(block, { stage: 'running', since: entry.time });
        break;
      }
      case 'permissionAsked':
      case 'permissionAnswered': {
        const stage = entry.kind === 'permissionAsked' ? 'permission' : 'running';
        Object.assign(this.#calls.get(entry.callId) ?? {}, { stage, since: entry.time });
        break;
      }
      case 'callEnd':
        this.#addResult(entry);
        break;
      case 'compactionEnd':
        if (entry.ok)
          this.#add(entry, `compaction@${entry.offset}`, { kind: 'rule', text: compactionLabel(entry) }, () => [
            { text: summaryMarkdown(entry.summary), format: 'markdown' },
          ]);
        else this.#addLine(entry, '!', `A compaction did not finish. ${entry.error}`, 'warning');
        break;
      case 'cleared':
        this.#add(entry, `cleared@${entry.offset}`, { kind: 'rule', text: 'context cleared' });
        break;
      case 'error':
        this.#addLine(entry, '✗', entry.text, 'error');
        break;
      case 'abort':
        this.#endCalls();
        this.#addLine(entry, '■', 'Cancelled', 'warning');
        break;
      case 'start':
        this.#endCalls();
        break;
      case 'notice':
        if (entry.text) this.#addLine(entry, '·', entry.text);
        break;
      case 'model':
        if (entry.model === 'auto') break;
        if (this.#model && entry.model !== this.#model) this.#addLine(entry, '·', `Model: ${entry.model}`);
        this.#model = entry.model;
        break;
      case 'moved': {
        const text = `Folder: ${entry.place.cwd}`;
        const last = this.folds.at(-1)?.block;
        if (last?.kind !== 'line' || last.text !== text) this.#addLine(entry, '·', text);
        break;
      }
      case 'damage':
        this.#addLine(entry, '!', damageText(entry), 'warning');
        if (entry.text) this.#addText(entry, { text: entry.text, format: 'plain', role: 'muted' });
        break;
      case 'other':
        if (!QUIET_EVENTS.test(entry.type)) this.#addLine(entry, '·', `${entry.type} event`);
        break;
    }
  }
}

/** A stretch of the log as a reader sees it. */
export function blocksOf(entries: readonly Entry[], options: BlockOptions): Block[] {
  const unfolded = (folds: readonly Fold[], depth: number): Block[] =>
    folds.flatMap(({ block, contents }) => {
      block.depth = depth;
      // The user ran a command of their own to see what it prints.
      if (contents) block.isOpen = options.isOpen(block.key, block.kind === 'call' && Boolean(block.result?.byUser));
      return contents && block.isOpen ? [block, ...unfolded(contents(), depth + 1)] : block;
    });
  return unfolded(withRuns(new Folder(entries, options).folds), 0);
}
