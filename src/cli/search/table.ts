import type { Subcommand } from '../subcommand';

export const SEARCH_SUBCOMMANDS: Subcommand[] = [];
