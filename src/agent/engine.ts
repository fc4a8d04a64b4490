import type { Environment } from '../base/environment';
import type { SessionRef } from '../store/home/layout';
import type { FormField } from './form';

/** The engines that ctxdeck starts. The third, `live`, is a connected Copilot that has the session open already. */
export type EngineName = 'builtin' | 'copilot';

/** What an engine is made from. One engine serves one session. */
export interface EngineOptions {
  environment: Environment;
  ref: SessionRef;
}

/** A file, folder or saved page that the prompt refers to. */
export interface PromptAttachment {
  type: 'file' | 'directory';
  /** Absolute. */
  path: string;
  displayName: string;
}

export interface PromptImage {
  /** Absolute. */
  path: string;
  mimeType: string;
  base64: string;
}

/** A prompt whose references have been resolved for the engine that gets it. */
export interface PreparedPrompt {
  /** As typed. */
  text: string;
  /** As the model gets it. */
  sent: string;
  attachments: PromptAttachment[];
  images: PromptImage[];
}

export interface Question {
  /**
   * `read` is for a path outside the session's folders, `send` for a history that is new to a provider, `unsaved`
   * for a tool that could not be undone, `plan` for leaving plan mode, and `ask` for the agent's own question.
   */
  kind: 'edit' | 'command' | 'read' | 'send' | 'unsaved' | 'plan' | 'ask' | 'other';
  /** Set if a connected Copilot asks it. */
  id?: string;
  /** One line, such as `Edit src/auth.ts`. */
  title: string;
  /** Hunk headers and marked lines, as `diffTexts` gives them. */
  diff?: string[];
  command?: string;
  detail?: string;
  /** What the answer `session` would allow from now on. */
  covers?: string;
  /** Allow-all does not cover it, as when a policy demands a person's answer. */
  needsPerson?: boolean;
  /** What an `ask` wants to know. */
  fields?: FormField[];
}

/** What it is about, for a line of status. It is not enough to answer by. */
export const summaryOf = ({ kind, title, command, detail }: Question): string =>
  [title, kind === 'ask' ? detail : command].filter(Boolean).join(': ');

export const isPermission = ({ kind }: Question): boolean => ['edit', 'command', 'read', 'other'].includes(kind);

export const isCoveredByAllowAll = (question: Question): boolean => isPermission(question) && !question.needsPerson;

/** The space keeps a text from being run as a command. */
export const asPrompt = (text: string): string => text.replace(/^[!/]/, ' $&');

/** The command in a line such as `!git status`. A Markdown image is none. */
export const shellCommandIn = (text: string): string | undefined => /^!(?!\[)\s*(\S.*)/s.exec(text)?.[1];

export const NO_LIVE_COMMAND = 'A connected Copilot runs a !command only from its own terminal.';

/** With `text`, it is a no with a reason, or the answer to an `ask`. */
export type Answer = 'once' | 'session' | 'no' | { text: string };

export const agrees = (answer: Answer): boolean => answer === 'once' || answer === 'session';

/** A running command's output is passed on as this many characters from its end. */
export const OUTPUT_TAIL = 2000;

export interface CompactionProgress {
  /** The turn cannot go on until it is done. */
  isBlocking: boolean;
  /** What it is doing now. */
  step: string;
}

/** All text that reaches these is raw: whoever shows it makes it inert. */
export interface TurnListener {
  /** The prompt is in the log, so a failure from here on does not lose it. */
  onDelivered(): void;
  onText(delta: string): void;
  onReasoning(delta: string): void;
  /** What has streamed so far is now in the log, or has been dropped. */
  onStreamEnd(isDropped?: boolean): void;
  /** The end of what a running command has printed. */
  onOutput(callId: string, tail: string): void;
  /** A prompt to send as soon as this turn has ended, before those that are queued. */
  onFollowUp(prompt: string): void;
  /** What the turn is waiting for, such as a retry. Undefined when that is over. */
  onStatus(status: string | undefined): void;
  /** Something that the user should be told once. */
  onNotice(text: string): void;
  /** Undefined when it is over. This may also be called after the turn has ended. */
  onCompaction(progress: CompactionProgress | undefined): void;
  /** Resolves to `no` if the turn is cancelled first. Several may be open at once. */
  ask(question: Question): Promise<Answer>;
}

export interface TurnRequest {
  prompt: PreparedPrompt;
  cwd: string;
  /** The folders added with `/add-dir`. */
  addedFolders: string[];
  /** Set only if the user chose one. */
  model?: string;
  /** Only `plan.md` may change. */
  isPlanMode: boolean;
  /** Copilot goes on by itself until the task is done. */
  isAutopilot?: boolean;
  /** A connected Copilot is to put the prompt into its running turn. */
  isSteering?: boolean;
  signal: AbortSignal;
}

export type TurnEnd = 'done' | 'cancelled';

export interface EngineCommand {
  name: string;
  description: string;
}

/** An engine only appends events to the log. It holds the session's lock from its first turn until `release`. */
export interface Engine {
  /** One at a time. It rejects, with a `UserError` where the cause is known, if the turn fails. */
  runTurn(request: TurnRequest, listener: TurnListener): Promise<TurnEnd>;
  /** The models that it has been told of. */
  readonly models?: readonly string[];
  /** The slash commands that it has been told of. */
  readonly commands?: readonly EngineCommand[];
  /** Resolves once work that a turn left running, and that `release` would lose, is done. */
  settle?(): Promise<void>;
  /**
   * Between turns: closes the session, unlocks it and ends the engine's processes and threads, so that ctxdeck can
   * change it. The next turn loads it again. It does nothing if the session is not open.
   */
  release(): Promise<void>;
}
