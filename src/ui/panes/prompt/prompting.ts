import type { EngineName } from '../../../agent/engine';
import type { Runner, RunnerState } from '../../../agent/runner';
import type { Runners } from '../../../agent/runners';
import { UserError } from '../../../base/errors';
import { type Block, passageBlocks } from '../../../sessions/blocks';
import { takeDraft } from '../../../store/home/drafts';
import type { App } from '../../app';
import type { Key } from '../../screen/keys';
import type { Composer } from './composer';
import { Draft } from './draft';

const DOUBLE_ESCAPE_MS = 500;
const TYPING_PAUSE_MS = 1200;
const REASONING_TAIL = 200;

export interface WorkOptions {
  engine?: EngineName;
  allowAll?: boolean;
}

function overlayOf({ sending, reasoning, text, queue }: RunnerState): Block[] {
  const waiting = (prompt: string, key: string) =>
    passageBlocks(key, { text: prompt, format: 'plain', role: 'muted' }, 0, [], 'prompt');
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
    ...(text ? passageBlocks('stream', { text, format: 'markdown' }) : []),
    ...queue.flatMap((prompt, at) => waiting(prompt, `queued${at}`)),
  ];
}

/** The working side of the dashboard: each session's draft, and the runners. The engines load when a prompt is first wanted. */
export class Prompting {
  options: WorkOptions = {};
  /** The progress of a compaction that the user asked for, by session. */
  readonly compactions = new Map<string, string>();
  #typedAt = 0;
  isSecondEscape = false;
  readonly #drafts = new Map<string, Draft>();
  #loading?: Promise<{ runners: Runners; composer: Composer }>;
  #loaded?: { runners: Runners; composer: Composer; sync(): void };
  #escapedAt = 0;

  constructor(private readonly app: App) {}

  get draft(): Draft {
    return this.draftOf(this.app.session?.ref.id ?? '');
  }

  draftOf(id: string): Draft {
    if (!this.#drafts.has(id)) this.#drafts.set(id, new Draft());
    return this.#drafts.get(id) as Draft;
  }

  /** The state of the shown session's runner, if it has one. */
  get state(): RunnerState | undefined {
    return this.#loaded?.runners.find(this.app.session?.ref.id ?? '')?.state;
  }

  get isRunning(): boolean {
    return this.state?.isRunning ?? false;
  }

  get overlay(): Block[] {
    return this.state?.isRunning ? overlayOf(this.state) : [];
  }

  get compaction(): string | undefined {
    return this.compactions.get(this.app.session?.ref.id ?? '') ?? this.state?.compaction?.step;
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
    const written = [...this.#drafts].flatMap(([id, draft]) => draft.unsent.map((text) => ({ id, text })));
    return [...held, ...written].filter(({ text }) => text.trim());
  }

  /** The folder that a typed path starts from. */
  get cwd(): string {
    return this.state?.cwd || this.app.session?.cwd || this.app.environment.cwd;
  }

  /** Brings back what was being written for the shown session when a terminal was closed. */
  recoverDraft(): void {
    const { session, environment, fail } = this.app;
    try {
      const text = session && takeDraft(environment.home, session.ref.id);
      if (text) this.draft.restore(text);
    } catch (error) {
      fail(error);
    }
  }

  load(): Promise<{ runners: Runners; composer: Composer }> {
    this.#loading ??= import('./wiring').then(({ wire }) => {
      this.#loaded = wire(this.app, this.options);
      this.app.changed();
      return this.#loaded;
    });
    return this.#loading;
  }

  async runner(): Promise<Runner> {
    const { ref } = this.app.current;
    return (await this.load()).runners.open(ref);
  }

  /** Before each frame. */
  sync(): void {
    if (this.#loaded) this.#loaded.sync();
    else if (this.app.focus === 'prompt' && this.app.isStarted && !this.#loading) this.load().catch(this.app.fail);
  }

  onInput(): void {
    this.draft.noteEdit();
    this.refreshDraft();
  }

  /** Works out the draft's completions and price again. */
  refreshDraft(): void {
    if (this.#loaded) this.#loaded.composer.update();
    else this.load().then(({ composer }) => composer.update(), this.app.fail);
  }

  noteKey({ name, text }: Key, isInTextBox: boolean): void {
    const now = Date.now();
    this.#typedAt = isInTextBox && (text !== undefined || name === 'backspace') ? now : 0;
    this.isSecondEscape = name === 'escape' && now - this.#escapedAt < DOUBLE_ESCAPE_MS;
    this.#escapedAt = 0;
  }

  /** A question waits this long, for a pause in the typing, so that a letter of a prompt never answers it. */
  get typingPause(): number {
    return Math.max(0, this.#typedAt + TYPING_PAUSE_MS - Date.now());
  }

  /** An Esc that only went back, and so may be the first of two. */
  noteIdleEscape(): void {
    this.#escapedAt = Date.now();
  }

  cancel(): void {
    this.#loaded?.runners.find(this.app.current.ref.id)?.cancel().catch(this.app.fail);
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
  }
}
