import type { EngineChoice } from './choose';
import type { CompactionProgress, Question } from './engine';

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
