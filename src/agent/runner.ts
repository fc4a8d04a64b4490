import type { Environment } from '../base/environment';
import { explain, UserError } from '../base/errors';
import { providerOf } from '../model/provider';
import { summarize } from '../store/catalog/summarize';
import type { SessionRef } from '../store/home/layout';
import { isFolder, typedFolder } from '../workspace/place';
import { type Choices, readChoices, saveChoices } from './choices';
import type { EngineChoice } from './choose';
import { chooseEngine, makerOf } from './choose';
import type { Answer, CompactionProgress, Engine, EngineName, Question, TurnEnd, TurnListener } from './engine';
import { Questions } from './questions';
import type { ReferenceOptions } from './references/reference';
import { assertWritable, changeInFolder, moveSession } from './session-changes';
import { agreeToSend, createEngine, preparePrompt, referenceOptionsOf } from './turn-steps';

/** Plain data, replaced whole at each change. Its text is raw: make it inert before it is shown. */
export interface RunnerState extends EngineChoice {
  cwd: string;
  addedFolders: string[];
  /** Set only if the user chose one. */
  model?: string;
  isPlanMode: boolean;
  isRunning: boolean;
  /** The prompt of the running turn, until it is in the log. */
  sending?: string;
  /** The part of the reply that is not in the log yet. */
  text: string;
  reasoning: string;
  /** The end of what each running command has printed, by its call's id. */
  outputs: Record<string, string>;
  /** What the turn is waiting for, such as a retry. */
  status?: string;
  question?: Question;
  /** Prompts that wait for the running turn. */
  queue: string[];
  compaction?: CompactionProgress;
  /** Why the last turn failed. */
  failure?: string;
  /** Prompts that a failure or a cancel kept out of the log. They stay here until `takeUnsent`. */
  unsent: string[];
  /** What the user should know of the last turn. */
  notices: string[];
}

export interface RunnerOptions {
  /** From `--engine`. */
  engine?: EngineName;
  /** Edits, commands and reads go ahead without a question. Sending a history to a new provider, or running with no undo, still asks. */
  allowAll?: boolean;
  onChange?(runner: Runner): void;
  /** A whole reply, once it is in the log. */
  onReply?(text: string): void;
}

export type TurnOutcome = TurnEnd | 'failed';

/** Runs the turns of one session, on whichever engine. It writes and locks nothing until it is asked to do something. */
export class Runner {
  #state: RunnerState;
  #engine?: { name: EngineName; it: Engine };
  #stop = new AbortController();
  #running?: Promise<TurnOutcome>;
  #releasing?: Promise<void>;
  readonly #questions = new Questions((question) => this.#set({ question }));

  /** `sharedFolders` are the added folders that all runners of a dashboard have. */
  constructor(
    private readonly environment: Environment,
    public ref: SessionRef,
    private readonly options: RunnerOptions = {},
    private readonly sharedFolders = new Set<string>(),
  ) {
    const idle = { isRunning: false, text: '', reasoning: '', outputs: {}, queue: [], unsent: [], notices: [] };
    this.#state = { ...idle, ...this.#stored() };
  }

  get state(): RunnerState {
    return this.#state;
  }

  #set(changes: Partial<RunnerState>): void {
    this.#state = { ...this.#state, ...changes };
    this.options.onChange?.(this);
  }

  #stored() {
    const { model, isPlanMode, addedFolders } = readChoices(this.ref);
    const { engine, problem, change } = chooseEngine(this.environment, this.ref, this.options.engine);
    const cwd = summarize(this.ref).cwd || this.environment.cwd;
    return {
      engine,
      problem,
      change,
      model,
      isPlanMode,
      cwd,
      addedFolders: [...new Set([...addedFolders, ...this.sharedFolders])],
    };
  }

  /** Reads the session's folder, choices and engine again, as after a rewind or a turn in another program. */
  refresh(): void {
    this.#set(this.#stored());
  }

  /** Runs a prompt, or queues it behind the running turn. It resolves when the runner is idle again, and never rejects. */
  submit(prompt: string): Promise<TurnOutcome> {
    if (!prompt.trim()) return this.#running ?? Promise.resolve('done');
    this.#set({ queue: [...this.#state.queue, prompt] });
    return this.#running ?? this.#start();
  }

  #start(): Promise<TurnOutcome> {
    this.#stop = new AbortController();
    this.#running = Promise.resolve().then(() => this.#drain());
    this.#set({ isRunning: true, failure: undefined, notices: [] });
    return this.#running;
  }

  /** After a cancel or a failure nothing more is sent: what is left goes back to the user. */
  async #drain(): Promise<TurnOutcome> {
    let outcome: TurnOutcome = 'done';
    while (outcome === 'done' && this.#state.queue.length > 0) {
      const [text = '', ...queue] = this.#state.queue;
      this.#set({ sending: text, queue });
      outcome = await this.#attempt(text);
      if (outcome === 'done') this.#set({ sending: undefined });
    }
    const { unsent, sending, queue } = this.#state;
    this.#running = undefined;
    this.#set({
      isRunning: false,
      sending: undefined,
      queue: [],
      unsent: [...unsent, ...(sending ? [sending] : []), ...queue],
    });
    return outcome;
  }

  #context() {
    return { environment: this.environment, ref: this.ref, engine: this.#state.engine };
  }

  async #attempt(text: string): Promise<TurnOutcome> {
    const { signal } = this.#stop;
    const listener = this.#listener(signal);
    try {
      signal.throwIfAborted();
      const engine = await this.#readyEngine(listener);
      signal.throwIfAborted();
      const { cwd, addedFolders, model, isPlanMode } = this.#state;
      const request = { cwd, addedFolders, model, isPlanMode, signal };
      const prompt = await preparePrompt(text, this.#context(), request, listener);
      return await engine.runTurn({ ...request, prompt }, listener);
    } catch (error) {
      if (signal.aborted) return 'cancelled';
      this.#set({ failure: explain(error) });
      return 'failed';
    } finally {
      this.#questions.refuseAll();
      this.#set({ text: '', reasoning: '', outputs: {}, status: undefined });
    }
  }

  async #readyEngine(listener: TurnListener): Promise<Engine> {
    await this.#releasing;
    assertWritable(this.ref);
    this.refresh();
    const { engine: name, problem, change, cwd } = this.#state;
    if (!name) throw new UserError(problem);
    if (change) listener.onNotice(change);
    await agreeToSend(this.#context(), Boolean(change), listener);
    const isGone = !isFolder(cwd);
    if (isGone || this.#engine?.name !== name) await this.#engine?.it.release();
    await changeInFolder(this.ref, (ref) => {
      this.ref = ref;
      const isFirst = !makerOf(ref);
      saveChoices(ref, { lastEngine: name, ...(isFirst && { firstEngine: name }) });
      if (isGone) moveSession(ref, this.environment.cwd);
    });
    if (isGone) listener.onNotice(`${cwd} no longer exists, so the session goes on in ${this.environment.cwd}.`);
    this.#set({ change: undefined, cwd: isGone ? this.environment.cwd : cwd });
    if (this.#engine?.name !== name) this.#engine = { name, it: await createEngine(this.#context()) };
    return this.#engine.it;
  }

  #listener(signal: AbortSignal): TurnListener {
    const isAllowed = (question: Question) =>
      this.options.allowAll && question.kind !== 'send' && question.kind !== 'unsaved' && !signal.aborted;
    return {
      onDelivered: () => this.#set({ sending: undefined }),
      onText: (delta) => this.#set({ text: this.#state.text + delta }),
      onReasoning: (delta) => this.#set({ reasoning: this.#state.reasoning + delta }),
      onStreamEnd: (isDropped) => {
        if (this.#state.text && !isDropped) this.options.onReply?.(this.#state.text);
        this.#set({ text: '', reasoning: '', outputs: {} });
      },
      onOutput: (callId, tail) => this.#set({ outputs: { ...this.#state.outputs, [callId]: tail } }),
      onFollowUp: (prompt) => this.#set({ queue: [prompt, ...this.#state.queue] }),
      onStatus: (status) => this.#set({ status }),
      onNotice: (text) => this.#set({ notices: [...this.#state.notices, text] }),
      onCompaction: (compaction) => this.#set({ compaction }),
      ask: async (question) => (isAllowed(question) ? 'once' : this.#questions.ask(question, signal)),
    };
  }

  answer(answer: Answer, question?: Question): void {
    this.#questions.answer(answer, question);
  }

  /** False if the prompt is no longer in the queue. */
  unqueue(prompt: string): boolean {
    const at = this.#state.queue.lastIndexOf(prompt);
    if (at >= 0) this.#set({ queue: this.#state.queue.toSpliced(at, 1) });
    return at >= 0;
  }

  /** The models that the provider or the engine offers, as far as they say. */
  async listModels(signal: AbortSignal): Promise<string[]> {
    const provider = providerOf(this.environment);
    return provider
      ? (await import('../model/list-models')).listModels(provider, signal)
      : [...(this.#engine?.it.models ?? [])];
  }

  /** Resolves once the turn and its commands have ended. */
  async cancel(): Promise<void> {
    if (!this.#running) return;
    this.#stop.abort();
    this.#questions.refuseAll();
    await this.#running;
  }

  /** Hands back the prompts that were not sent, for the editor. */
  takeUnsent(): string[] {
    const { unsent } = this.#state;
    if (unsent.length > 0) this.#set({ unsent: [] });
    return unsent;
  }

  #assertIdle(): void {
    if (this.#running) throw new UserError('A turn is running. Wait for it, or cancel it first.');
  }

  /** Stores choices with the session. They apply from the next turn. */
  async choose(changes: Partial<Choices>): Promise<void> {
    this.ref = await changeInFolder(this.ref, (ref) => {
      saveChoices(ref, changes);
      return ref;
    });
    this.refresh();
  }

  /** `/model`. An empty name goes back to the configured model. */
  setModel(name: string): Promise<void> {
    const model = name.trim() || undefined;
    if (model && !/^[!-~]{1,200}$/.test(model))
      return Promise.reject(new UserError('A model’s name is one word of ASCII.'));
    return this.choose({ model });
  }

  setPlanMode(isPlanMode: boolean): Promise<void> {
    return this.choose({ isPlanMode });
  }

  /** `/add-dir`. Resolves to the folder's whole path. */
  async addFolder(typed: string): Promise<string> {
    const folder = typedFolder(typed, this.#state.cwd, this.environment);
    await this.choose({ addedFolders: [...new Set([...readChoices(this.ref).addedFolders, folder])] });
    this.sharedFolders.add(folder);
    return folder;
  }

  /** `/cd`. Resolves to the folder's whole path. */
  async changeFolder(typed: string): Promise<string> {
    this.#assertIdle();
    const folder = typedFolder(typed, this.#state.cwd, this.environment);
    // A running Copilot would not see the event.
    if (this.#engine?.name === 'copilot') await this.release();
    this.ref = await changeInFolder(this.ref, (ref) => {
      moveSession(ref, folder);
      return ref;
    });
    this.refresh();
    return folder;
  }

  /** Resolves when the turns are done, and so is a compaction that `release` would abandon. */
  async settle(): Promise<void> {
    await this.#running;
    await this.#engine?.it.settle?.();
  }

  /** For pricing the references of a draft as the next turn would. It reads the log's end: not for each key. */
  referenceOptions(): Promise<ReferenceOptions> {
    return referenceOptionsOf(this.#context(), this.#state);
  }

  /** Cancels what is running and unlocks the session. Call it before ctxdeck changes it. The next turn opens it again. */
  async release(): Promise<void> {
    await this.cancel();
    this.#releasing ??= this.#engine?.it.release().finally(() => {
      this.#releasing = undefined;
      this.#set({ compaction: undefined });
    });
    await this.#releasing;
  }

  /** Releases the session, and forgets what the user allowed for it. */
  async close(): Promise<void> {
    await this.release();
    this.#engine = undefined;
  }
}
