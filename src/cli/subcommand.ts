import type { Environment } from '../runtime/environment';

export interface CommonFlags {
  json?: boolean;
  yes?: boolean;
  dryRun?: boolean;
}

export interface Invocation<Flags = object> {
  environment: Environment;
  /** The words after the subcommand's name. */
  args: string[];
  flags: Flags & CommonFlags;
}

export interface Subcommand {
  /** In commander's syntax: `rewind <session> <turn>`. */
  usage: string;
  description: string;
  options?: [flags: string, description: string, choices?: readonly string[]][];
  /** It changes something, and so takes `--yes` and `--dry-run`. */
  asks?: boolean;
  /** Loaded only when it runs, so that the others start fast. */
  load(): Promise<(invocation: Invocation<never>) => Promise<void>>;
}
