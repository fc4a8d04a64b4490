import type { Subcommand } from '../subcommand';

export const SEARCH_SUBCOMMANDS: Subcommand[] = [
  {
    usage: 'search [text...]',
    description: 'find text in all sessions; repo:, branch:, age: and file: in the text are filters',
    options: [
      ['--tools', 'also search the input and output of tools'],
      ['--repo <name>', 'only in this repository'],
      ['--branch <name>', 'only on this branch'],
      ['--since <age>', 'only sessions used since this age or date (7d, 2026-03-01)'],
      ['--file <path>', 'only sessions that changed this file'],
      ['--limit <n>', 'stop after n hits'],
    ],
    load: async () => (await import('./search')).search,
  },
];
