import type { Subcommand } from '../subcommand';

const SUMMARY_OPTIONS: NonNullable<Subcommand['options']> = [
  ['--edit', 'open the summary in $VISUAL or $EDITOR first'],
  ['--no-model', 'write the ledger alone, and send nothing to a provider'],
];

export const COMPACTION_SUBCOMMANDS: Subcommand[] = [
  {
    usage: 'compact <session> [focus...]',
    description: 'replace the context with a summary, and write a checkpoint',
    options: [...SUMMARY_OPTIONS, ['--fork', 'compact a fork, and leave the session as it is']],
    asks: true,
    load: async () => (await import('./compact')).compact,
  },
  {
    usage: 'fork <session> [checkpoint]',
    description: 'copy a session into a new one, whole or as it was at a checkpoint',
    options: [['--name <name>', 'the name of the new session']],
    asks: true,
    load: async () => (await import('./fork')).fork,
  },
  {
    usage: 'handoff <session> [focus...]',
    description: 'start a fresh session with only a summary, the plan and chosen prompts',
    options: [
      ['--prompts <turns>', 'the prompts to carry: 1,4-6, all or none'],
      ['--name <name>', 'the name of the new session'],
      ...SUMMARY_OPTIONS,
    ],
    asks: true,
    load: async () => (await import('./handoff')).handoff,
  },
];
