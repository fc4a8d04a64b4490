import fs from 'node:fs';
import type { Runner } from '../../../agent/runner';
import type { RunnerState } from '../../../agent/runner-state';
import { UserError } from '../../../base/errors';
import type { Settings } from '../../../base/settings/settings';
import { providerOf } from '../../../model/provider';
import { takeDraft } from '../../../store/home/drafts';
import { addressFolder } from '../../../store/home/hold';
import type { LimitSources } from '../../../store/index/models';
import type { Command } from '../../commands/command';
import { type Block, passageBlocks } from '../../text/blocks';
import type { AgentNeeds, Agents, WorkOptions } from './agents';
import { type Draft, Drafts } from './draft';

const REASONING_TAIL = 200;

function overlayOf({ sending, reasoning, text, queue, live }: RunnerState): Block[] {
  const waiting = (prompt: string, key: string, tag?: 'queued') =>
    passageBlocks(key, { text: prompt, format: 'plain', role: 'muted' }, { kind: 'prompt', tag });
  const thinking: Block = {
    kind: 'line',
    mark: '…',
    role: 'muted',
    text: reasoning.slice(-REASONING_TAIL).replace(/\s+/g, ' '),
    key: 'stream-reasoning',
    entries: [],
    depth: 0,
  };
  return [
    ...(sending ? waiting(sending, 'sending') : []),
    ...(reasoning && !text ? [thinking] : []),
    ...(text ? passageBlocks('stream', { text, format: 'markdown' }, { tag: 'streaming' }) : []),
    ...[...(live?.queue ?? []), ...queue].flatMap((prompt, at) => waiting(prompt, `queued${at}`, 'queued')),
  ];
}

/** The working side of the dashboard: each session's draft, and the runners. The engines load when a prompt is first wanted. */
export class Prompting {
  readonly #drafts: Drafts;
  #loading?: Promise<Agents>;
  #loaded?: Agents;

  constructor(
    private readonly needs: AgentNeeds & { settings: Settings },
    private readonly options: WorkOptions,
  ) {
    this.#drafts = new Drafts(needs.viewer);
  }

  get draft(): Draft {
    return this.#drafts.shown;
  }

  draftOf(id: string): Draft {
    return this.#drafts.of(id);
  }

  /** The limit depends on the model that the next turn will use. */
  get limitSources(): LimitSources {
    const { settings, environment } = this.needs;
    return { limits: settings.limits, provider: providerOf(environment, this.state?.model) };
  }

  /** The state of the shown session's runner, if it has one. */
  get state(): RunnerState | undefined {
    return this.#loaded?.runners.find(this.needs.viewer.session?.ref.id ?? '')?.state;
  }

  get isRunning(): boolean {
    return this.state?.isRunning ?? false;
  }

  get overlay(): Block[] {
    return this.state?.isRunning || this.state?.live ? overlayOf(this.state) : [];
  }

  get compaction(): string | undefined {
    return this.state?.live?.isCompacting ? 'in Copilot' : this.state?.compaction?.step;
  }

  /** The prompts that wait for the running turn, here or in a connected Copilot. */
  get queue(): string[] {
    return [...(this.state?.live?.queue ?? []), ...(this.state?.queue ?? [])];
  }

  /** What stands in the way of acting on a session that another program has open. */
  get liveRemark(): string | undefined {
    return this.#loaded?.watch.remark;
  }

  /** The dashboard's own, and those of the shown session's engine. */
  get commands(): readonly Command[] {
    return this.#loaded?.commands() ?? this.needs.commands;
  }

  /** What the draft's references would add to the context. */
  get draftTokens(): number {
    return this.draft.price?.tokens ?? 0;
  }

  get runningCount(): number {
    return this.#loaded?.runners.all.filter(({ state }) => state.isRunning).length ?? 0;
  }

  /** All that was written and is in no log, with the id of its session. */
  get unsent(): { id: string; text: string }[] {
    const held = (this.#loaded?.runners.all ?? []).flatMap(({ ref: { id }, state }) =>
      [state.sending ?? '', ...state.queue, ...state.unsent].map((text) => ({ id, text })),
    );
    return [...held, ...this.#drafts.unsent].filter(({ text }) => text.trim());
  }

  /** The folder that a typed path starts from. */
  get cwd(): string {
    return this.state?.cwd || this.needs.viewer.session?.cwd || this.needs.environment.cwd;
  }

  /** Brings back what was being written for the shown session when a terminal was closed. */
  recoverDraft(): void {
    const { viewer, environment, status } = this.needs;
    const { session } = viewer;
    try {
      const text = session && takeDraft(environment.home, session.ref.id);
      if (text) this.draft.restore(text);
    } catch (error) {
      status.fail(error);
    }
  }

  load(): Promise<Agents> {
    this.#loading ??= import('./agents').then(({ startAgents }) => {
      this.#loaded = startAgents(this.needs, this.#drafts, this.options);
      // Keys that came first are waiting for this, and need the session's runner before the next frame.
      this.#loaded.sync();
      this.needs.shell.requestPaint();
      return this.#loaded;
    });
    return this.#loading;
  }

  async runner(): Promise<Runner> {
    const { ref } = this.needs.viewer.current;
    return (await this.load()).runners.open(ref);
  }

  /** Before each frame. */
  sync(): void {
    const { viewer, focus, environment } = this.needs;
    // Unless a key asks for them sooner, the engines wait until the panes are filled.
    const isFilled = viewer.session?.failure || viewer.session?.index.files;
    if (this.#loaded) this.#loaded.sync();
    else if (isFilled && !this.#loading && (focus.pane === 'prompt' || fs.existsSync(addressFolder(environment.home))))
      this.load().catch(this.needs.status.fail);
  }

  onInput(): void {
    this.draft.noteEdit();
    this.refreshDraft();
  }

  /** Works out the draft's completions and price again. */
  refreshDraft(): void {
    if (this.#loaded) this.#loaded.composer.update();
    else this.load().then(({ composer }) => composer.update(), this.needs.status.fail);
  }

  cancel(): void {
    this.#loaded?.runners.find(this.needs.viewer.current.ref.id)?.cancel().catch(this.needs.status.fail);
  }

  /** Closes a session in its engine, so that ctxdeck can change it. */
  async release(id: string): Promise<void> {
    const runner = this.#loaded?.runners.find(id);
    if (runner?.state.isRunning)
      throw new UserError('A turn is running in this session. Wait for it, or cancel it with Esc.');
    await runner?.release();
  }

  async close(): Promise<void> {
    await this.#loaded?.runners.close();
    this.#loaded?.links.close();
  }
}
