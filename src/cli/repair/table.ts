import type { Subcommand } from '../subcommand';

export const REPAIR_SUBCOMMANDS: Subcommand[] = [];
