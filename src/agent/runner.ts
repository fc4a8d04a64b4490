import type { Environment } from '../base/environment';
import { explain, UserError } from '../base/errors';
import { providerOf } from '../model/provider';
import { summarize } from '../store/catalog/summarize';
import type { SessionRef } from '../store/home/layout';
import { isFolder, typedFolder } from '../workspace/place';
import { type Choices, modelNamed, readChoices, saveChoices } from './choices';
import { chooseEngine, makerOf } from './choose';
import type { Answer, Engine, EngineCommand, EngineName, Question, TurnEnd, TurnListener } from './engine';
import { asPrompt, isCoveredByAllowAll, NO_LIVE_COMMAND, shellCommandIn } from './engine';
import { LiveEngine } from './engines/live/engine';
import { Questions } from './questions';
import type { ReferenceOptions } from './references/reference';
import type { RunnerSettings, RunnerState, TurnOutcome } from './runner-state';
import { assertWritable, changeInFolder, moveSession } from './session-changes';
import { agreeToSend, createEngine, preparePrompt, referenceOptionsOf } from './turn-steps';

export interface RunnerOptions extends RunnerSettings {
  onChange?(runner: Runner): void;
}

/** Runs the turns of one session, on whichever engine. It writes and locks nothing until it is asked to do something. */
export class Runner {
  #state: RunnerState;
  #engine?: { name: EngineName; it: Engine };
  #stop = new AbortController();
  #running?: Promise<TurnOutcome>;
  #releasing?: Promise<void>;
  /** The prompt in the queue that is to steer a connected Copilot's turn. */
  #steering?: string;
  /** From `--model`, until `/model` chooses another. */
  #givenModel?: string;
  readonly #questions = new Questions(() => this.#showQuestion());
  readonly #live?: LiveEngine;

  /** `sharedFolders` are the added folders that all runners of a dashboard have. */
  constructor(
    private readonly environment: Environment,
    public ref: SessionRef,
    private readonly options: RunnerOptions = {},
    private readonly sharedFolders = new Set<string>(),
  ) {
    this.#live =
      options.link &&
      new LiveEngine(options.link, {
        followsTurns: !options.isInteractive,
        cwd: () => this.#cwd(),
        onChange: () => this.#onLiveChange(),
        onOutput: (callId, tail) => this.#set({ outputs: { ...this.#state.outputs, [callId]: tail } }),
        onFailure: (text) => this.#notice(text),
        onUnsent: (prompts) => this.#set({ unsent: [...this.#state.unsent, ...prompts] }),
      });
    this.#givenModel = options.model;
    const idle = { isRunning: false, text: '', reasoning: '', outputs: {}, queue: [], unsent: [], notices: [] };
    const modes = { isAutopilot: false, allowsAll: Boolean(options.allowAll) };
    this.#state = { ...idle, ...modes, ...this.#stored(), question: this.#live?.state?.question };
  }

  /** The connected Copilot that has the session open, if there is one. */
  get live(): LiveEngine | undefined {
    return this.#state.live && this.#live;
  }

  get commands(): readonly EngineCommand[] | undefined {
    return this.#engine?.it.commands;
  }

  #onLiveChange(): void {
    try {
      const live = this.#live?.state;
      const { live: before, outputs, isRunning } = this.#state;
      const question = this.#questions.current ?? live?.question;
      const engine = Boolean(live) !== Boolean(before) && this.#stored();
      this.#set({ ...engine, live, question, outputs: live?.isBusy || isRunning ? outputs : {} });
    } catch (error) {
      this.#notice(explain(error));
    }
  }

  #notice(text: string): void {
    this.#set({ notices: [...this.#state.notices, text] });
  }

  #cwd(): string {
    return summarize(this.ref).cwd || this.environment.cwd;
  }

  #showQuestion(): void {
    this.#set({ question: this.#questions.current ?? this.#state.live?.question });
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
    const live = this.#live?.state;
    const { engine, problem, change }: Partial<RunnerState> = live
      ? { engine: 'live' }
      : chooseEngine(this.environment, this.ref, this.options.engine);
    return {
      engine,
      live,
      problem,
      change,
      model: this.#givenModel ?? model,
      isPlanMode,
      cwd: this.#cwd(),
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

  /** Has a connected Copilot put the prompt into its running turn. */
  steer(prompt: string): Promise<TurnOutcome> {
    this.#steering = prompt;
    return this.submit(prompt);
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
      const command = shellCommandIn(text);
      if (command) return await this.#runCommand(command, signal, listener);
      const engine = this.live ?? (await this.#readyEngine(listener));
      signal.throwIfAborted();
      const { cwd, addedFolders, model, isPlanMode, isAutopilot } = this.#state;
      const isSteering = text === this.#steering;
      const request = { cwd, addedFolders, model, isPlanMode, isAutopilot, isSteering, signal };
      const prompt = await preparePrompt(text, this.#context(), request, listener, this.options.piped);
      return await engine.runTurn({ ...request, prompt }, listener);
    } catch (error) {
      if (signal.aborted) return 'cancelled';
      this.#set({ failure: explain(error) });
      return 'failed';
    } finally {
      if (text === this.#steering) this.#steering = undefined;
      this.#questions.refuseAll();
      this.#set({ text: '', reasoning: '', outputs: {}, status: undefined });
    }
  }

  async #runCommand(command: string, signal: AbortSignal, listener: TurnListener): Promise<TurnEnd> {
    if (this.live) throw new UserError(NO_LIVE_COMMAND);
    await this.#releasing;
    assertWritable(this.ref);
    const { agreeToRun, runUserCommand } = await import('./user-command');
    if (!this.options.isInteractive) await agreeToRun(command, listener);
    // A running Copilot would not see the events.
    if (this.#engine?.name === 'copilot') await this.#engine.it.release();
    this.ref = await changeInFolder(this.ref, (ref) => ref);
    return runUserCommand(command, { ...this.#context(), cwd: this.#state.cwd }, signal, listener);
  }

  async #readyEngine(listener: TurnListener): Promise<Engine> {
    await this.#releasing;
    assertWritable(this.ref);
    this.refresh();
    const { engine: name, problem, change, cwd } = this.#state;
    if (!name) throw new UserError(problem);
    if (name === 'live') return this.#live as LiveEngine;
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
      (this.#state.allowsAll || this.#state.isAutopilot) && isCoveredByAllowAll(question) && !signal.aborted;
    return {
      onDelivered: () => this.#set({ sending: undefined }),
      onText: (delta) => this.#set({ text: this.#state.text + delta }),
      onReasoning: (delta) => this.#set({ reasoning: this.#state.reasoning + delta }),
      onStreamEnd: (isDropped) => {
        if (this.#state.text && !isDropped) this.options.onReply?.(this.#state.text);
        this.#set({ text: '', reasoning: '', outputs: {} });
      },
      onOutput: (callId, tail) => this.#set({ outputs: { ...this.#state.outputs, [callId]: tail } }),
      onFollowUp: (prompt) => this.#set({ queue: [asPrompt(prompt), ...this.#state.queue] }),
      onStatus: (status) => this.#set({ status }),
      onNotice: (text) => this.#notice(text),
      onCompaction: (compaction) => this.#set({ compaction }),
      ask: async (question) => (isAllowed(question) ? 'once' : this.#questions.ask(question, signal)),
    };
  }

  answer(answer: Answer, question = this.#state.question): void {
    if (question?.id) this.#live?.answer(question, answer);
    else this.#questions.answer(answer, question);
  }

  /** A question that is open stays so: it was asked before all was allowed. */
  setAllowAll(allowsAll: boolean): void {
    this.#set({ allowsAll, isAutopilot: allowsAll && this.#state.isAutopilot });
  }

  async setAutopilot(isAutopilot: boolean): Promise<void> {
    if (isAutopilot && this.#state.isPlanMode) await this.setPlanMode(false);
    this.#set({ isAutopilot });
  }

  /** False if the prompt is no longer in the queue. */
  async unqueue(prompt: string): Promise<boolean> {
    const at = this.#state.queue.lastIndexOf(prompt);
    if (at >= 0) this.#set({ queue: this.#state.queue.toSpliced(at, 1) });
    return at >= 0 || Boolean(await this.live?.unqueue(prompt));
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
  async setModel(name: string): Promise<void> {
    const model = modelNamed(name);
    this.#givenModel = undefined;
    await this.choose({ model });
  }

  setPlanMode(isPlanMode: boolean): Promise<void> {
    if (isPlanMode) this.#set({ isAutopilot: false });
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
