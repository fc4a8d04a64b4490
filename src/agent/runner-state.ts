import type { Link } from '../live/link';
import type { EngineChoice } from './choose';
import type { CompactionProgress, EngineName, Question, TurnEnd } from './engine';
import type { LiveState } from './engines/live/engine';

/** Plain data, replaced whole at each change. Its text is raw: make it inert before it is shown. */
export interface RunnerState extends Omit<EngineChoice, 'engine'> {
  engine?: EngineName | 'live';
  /** Set while the engine is a connected Copilot. */
  live?: LiveState;
  cwd: string;
  addedFolders: string[];
  /** Set only if the user chose one. */
  model?: string;
  isPlanMode: boolean;
  /** These two last until ctxdeck exits. Autopilot allows all, as it does in Copilot. */
  isAutopilot: boolean;
  allowsAll: boolean;
  /** A connected Copilot's turn counts only while this runner waits for it. */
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

export interface RunnerSettings {
  /** From `--engine`. */
  engine?: EngineName;
  /** From `--model`. It is not stored with the session. */
  model?: string;
  /** What `@-` in a prompt stands for. */
  piped?: string;
  /** Edits, commands and reads go ahead without a question. Sending a history to a new provider, or running with no undo, still asks. */
  allowAll?: boolean;
  /** While it is connected, the session's turns run in that Copilot. */
  link?: Link;
  /** A person types the prompts. So a `!command` needs no permission, and a connected Copilot's turn is not waited for. */
  isInteractive?: boolean;
  /** A whole reply, once it is in the log. */
  onReply?(text: string): void;
}

export type TurnOutcome = TurnEnd | 'failed';
