import type { Subcommand } from '../subcommand';

export const REWIND_SUBCOMMANDS: Subcommand[] = [];
