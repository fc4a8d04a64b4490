import { SORTS } from '../../app/picker/order';
import type { Subcommand } from '../subcommand';

export const SESSION_SUBCOMMANDS: Subcommand[] = [
  {
    usage: 'demo',
    description: 'open the dashboard on a throwaway store, with a scripted model at work',
    options: [['--theme <name>', 'dark, light or high-contrast']],
    load: async () => (await import('../demo')).demo,
  },
  {
    usage: 'list [query...]',
    description: 'list the sessions, or those that fit a fuzzy query',
    options: [
      ['--sort <order>', 'the order', SORTS],
      ['--here', "only this folder's sessions"],
      ['--all', 'also list sessions with no prompt, as --json always does'],
    ],
    load: async () => (await import('./list')).list,
  },
  {
    usage: 'show <session>',
    description: 'print the whole conversation as Markdown',
    options: [['--full', "add reasoning, sub-agents' messages, and the input and output of tools"]],
    load: async () => (await import('./show')).show,
  },
  {
    usage: 'context <session>',
    description: 'show what fills the context window',
    load: async () => (await import('./context')).context,
  },
  {
    usage: 'chronicle <session>',
    description: 'list the files that a session changed',
    options: [
      ['--by-turn', 'group by turn, with the commands that were run'],
      ['--diff', 'show each diff'],
    ],
    load: async () => (await import('./chronicle')).chronicle,
  },
  {
    usage: 'checkpoints <session> [n]',
    description: 'list the checkpoints, or show one',
    load: async () => (await import('./checkpoints')).checkpoints,
  },
  {
    usage: 'rename <session> [name...]',
    description: 'rename a session; with no name, make one from its first prompt',
    asks: true,
    load: async () => (await import('./housekeeping')).rename,
  },
  {
    usage: 'delete <session...>',
    description: 'move sessions to the trash',
    asks: true,
    load: async () => (await import('./housekeeping')).remove,
  },
  {
    usage: 'restore <session>',
    description: 'take back the last thing that ctxdeck did to a session',
    options: [
      ['--dry-run', 'only say what would be taken back'],
      ['-y, --yes', 'has no effect: restore does not ask'],
    ],
    load: async () => (await import('./trash')).restore,
  },
  {
    usage: 'trash',
    description: 'list all that can be restored, with its size',
    options: [['--empty', 'destroy it for good']],
    asks: true,
    load: async () => (await import('./trash')).trash,
  },
];
