import type { Subcommand } from '../subcommand';

export const REPAIR_SUBCOMMANDS: Subcommand[] = [
  {
    usage: 'doctor [session]',
    description: 'check one session, or all, for what Copilot would refuse or lose',
    options: [
      ['--fix', 'repair the faults'],
      ['--remove-oversized', 'with --fix: also take out attachments and results that are too large to send'],
    ],
    asks: true,
    load: async () => (await import('./doctor')).doctor,
  },
  {
    usage: 'prune',
    description: 'move old, large or empty sessions to the trash; each has to meet all the options given',
    options: [
      ['--older-than <age>', 'last used longer ago than this (30d, 6mo), or before this date (2026-03-01)'],
      ['--larger-than <size>', 'with a log larger than this (50MB)'],
      ['--empty', 'with no prompt'],
    ],
    asks: true,
    load: async () => (await import('./prune')).prune,
  },
  {
    usage: 'pin [session...]',
    description: 'keep sessions from prune and delete-all; with none, list the pinned ones',
    asks: true,
    load: async () => (await import('./pins')).pin,
  },
  {
    usage: 'unpin <session...>',
    description: 'take the pin off sessions',
    asks: true,
    load: async () => (await import('./pins')).unpin,
  },
];
