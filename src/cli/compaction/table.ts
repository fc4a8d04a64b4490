import type { Subcommand } from '../subcommand';

export const COMPACTION_SUBCOMMANDS: Subcommand[] = [];
