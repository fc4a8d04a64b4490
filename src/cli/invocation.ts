import type { Environment } from '../base/environment';

export interface CommonFlags {
  home?: string;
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
