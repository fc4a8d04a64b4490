import type { Subcommand } from '../subcommand';

const CHOICES: Subcommand['options'] = [
  ['--conversation', 'take back only the conversation'],
  ['--files', 'take back only the files'],
  ['--file <path>', 'take back only this file'],
  ['--keep <paths...>', 'leave these files as they are'],
  ['--keep-scanned', 'leave the files whose change only a scan saw'],
  ['--outside <paths...>', "agree to these files outside the session's folders"],
  ['--diff', 'show every diff whole'],
];

export const REWIND_SUBCOMMANDS: Subcommand[] = [
  {
    usage: 'undo <session>',
    description: 'take back the last turn and its file changes',
    options: CHOICES,
    asks: true,
    load: async () => (await import('./rewind')).undo,
  },
  {
    usage: 'rewind <session> <turn>',
    description: 'go back to just before a turn',
    options: CHOICES,
    asks: true,
    load: async () => (await import('./rewind')).rewind,
  },
  {
    usage: 'redo <session>',
    description: 'take back the last undo or rewind',
    asks: true,
    load: async () => (await import('./redo')).redo,
  },
];
