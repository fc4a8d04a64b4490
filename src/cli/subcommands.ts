import { COMPACTION_SUBCOMMANDS } from './compaction/table';
import { REPAIR_SUBCOMMANDS } from './repair/table';
import { REWIND_SUBCOMMANDS } from './rewind/table';
import { SEARCH_SUBCOMMANDS } from './search/table';
import { SESSION_SUBCOMMANDS } from './sessions/table';
import type { Subcommand } from './subcommand';

export const SUBCOMMANDS: Subcommand[] = [
  ...SESSION_SUBCOMMANDS,
  ...COMPACTION_SUBCOMMANDS,
  ...REWIND_SUBCOMMANDS,
  ...SEARCH_SUBCOMMANDS,
  ...REPAIR_SUBCOMMANDS,
  {
    usage: 'completion <shell>',
    description: 'print the completion script for bash, zsh or fish',
    load: async () => (await import('./completion')).printScript,
  },
];
