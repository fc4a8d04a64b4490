import { SORTS } from '../sessions/order';
import type { Invocation } from './invocation';

export interface Subcommand {
  /** In commander's syntax: `rewind <session> <turn>`. */
  usage: string;
  description: string;
  options?: [flags: string, description: string, choices?: readonly string[]][];
  /** It changes something, and so takes `--yes` and `--dry-run`. */
  asks?: boolean;
  /** Loaded only when it runs, so that the others start fast. */
  load(): Promise<(invocation: Invocation<never>) => Promise<void>>;
}

const SUMMARY_OPTIONS: NonNullable<Subcommand['options']> = [
  ['--edit', 'open the summary in $VISUAL or $EDITOR first'],
  ['--no-model', 'write the ledger alone, and send nothing to a provider'],
];

const REWIND_OPTIONS: Subcommand['options'] = [
  ['--conversation', 'take back only the conversation'],
  ['--files', 'take back only the files'],
  ['--file <path>', 'take back only this file'],
  ['--keep <paths...>', 'leave these files as they are'],
  ['--keep-scanned', 'leave the files whose change only a scan saw'],
  ['--outside <paths...>', "agree to these files outside the session's folders"],
  ['--diff', 'show every diff whole'],
];

export const SUBCOMMANDS: Subcommand[] = [
  {
    usage: 'demo',
    description: 'open the dashboard on a throwaway store, with a scripted model at work',
    options: [['--theme <name>', 'dark, light or high-contrast']],
    load: async () => (await import('./commands/demo')).demo,
  },
  {
    usage: 'list [query...]',
    description: 'list the sessions, or those that fit a fuzzy query',
    options: [
      ['--sort <order>', 'the order', SORTS],
      ['--here', "only this folder's sessions"],
      ['--limit <n>', 'only the first n'],
      ['--all', 'also list sessions with no prompt, as --json always does'],
    ],
    load: async () => (await import('./commands/list')).list,
  },
  {
    usage: 'show <session>',
    description: 'print the whole conversation as Markdown',
    options: [['--full', "add reasoning, sub-agents' messages, and the input and output of tools"]],
    load: async () => (await import('./commands/show')).show,
  },
  {
    usage: 'context <session>',
    description: 'show what fills the context window',
    load: async () => (await import('./commands/context')).context,
  },
  {
    usage: 'chronicle <session>',
    description: 'list the files that a session changed',
    options: [
      ['--by-turn', 'group by turn, with the commands that were run'],
      ['--diff', 'print each file’s net change, as a unified diff'],
      ['--turn <n>', 'only this turn'],
    ],
    load: async () => (await import('./commands/chronicle')).chronicle,
  },
  {
    usage: 'usage [session]',
    description: 'show the credits and tokens that were spent, by default over all time',
    options: [
      ['--by <grouping>', 'one table, with all its rows', ['day', 'month', 'session', 'model', 'repo', 'turn']],
      ['--since <age>', 'only what was spent since this age or date (7d, 2026-03-01)'],
    ],
    load: async () => (await import('./commands/usage')).usage,
  },
  {
    usage: 'checkpoints <session> [n]',
    description: 'list the checkpoints, or show one',
    load: async () => (await import('./commands/checkpoints')).checkpoints,
  },
  {
    usage: 'rename <session> [name...]',
    description: 'rename a session; with no name, make a short title of its work',
    asks: true,
    load: async () => (await import('./commands/rename')).rename,
  },
  {
    usage: 'delete <session...>',
    description: 'move sessions to the trash',
    asks: true,
    load: async () => (await import('./commands/delete')).remove,
  },
  {
    usage: 'restore [session...]',
    description: 'take back the last thing that ctxdeck did to each session',
    options: [
      ['--batch <code>', 'bring back all that one prune or delete took; it prints the code'],
      ['--dry-run', 'only say what would be taken back'],
      ['-y, --yes', 'has no effect: restore does not ask'],
    ],
    load: async () => (await import('./commands/restore')).restore,
  },
  {
    usage: 'trash',
    description: 'list all that can be restored, with its size',
    options: [['--empty', 'destroy it for good']],
    asks: true,
    load: async () => (await import('./commands/trash')).trash,
  },
  {
    usage: 'compact <session> [focus...]',
    description: 'replace the context with a summary, and write a checkpoint',
    options: [...SUMMARY_OPTIONS, ['--fork', 'compact a fork, and leave the session as it is']],
    asks: true,
    load: async () => (await import('./commands/compact')).compact,
  },
  {
    usage: 'fork <session> [checkpoint]',
    description: 'copy a session into a new one, whole or as it was at a checkpoint',
    options: [
      ['--name <name>', 'the name of the new session'],
      ['--light', 'leave out the history that the last compaction replaced'],
    ],
    asks: true,
    load: async () => (await import('./commands/fork')).fork,
  },
  {
    usage: 'trim <session>',
    description: 'clear old tool results from the window, and leave every prompt, reply and call',
    options: [['--fork', 'trim a fork, and leave the session as it is']],
    asks: true,
    load: async () => (await import('./commands/trim')).trim,
  },
  {
    usage: 'connect',
    description: 'add ctxdeck to Copilot CLI, so that it can act on running sessions',
    options: [['--permissions', 'also let it answer permission questions']],
    asks: true,
    load: async () => (await import('./commands/connect')).connect,
  },
  {
    usage: 'disconnect',
    description: 'take ctxdeck out of Copilot CLI again',
    asks: true,
    load: async () => (await import('./commands/connect')).disconnect,
  },
  {
    usage: 'answer <session> <answer...>',
    description: 'answer the question of a connected session: yes, no, or some text',
    options: [['--question <id>', 'answer only this question, as --dry-run --json names it']],
    asks: true,
    load: async () => (await import('./commands/answer')).answer,
  },
  {
    usage: 'stop <session>',
    description: 'end the turn of a connected session',
    asks: true,
    load: async () => (await import('./commands/answer')).stop,
  },
  {
    usage: 'mcp',
    description: 'serve the tool recall to an agent, as an MCP server on standard input and output',
    load: async () => (await import('./commands/mcp')).mcp,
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
    load: async () => (await import('./commands/handoff')).handoff,
  },
  {
    usage: 'undo <session>',
    description: 'take back the last turn and its file changes',
    options: REWIND_OPTIONS,
    asks: true,
    load: async () => (await import('./commands/rewind')).undo,
  },
  {
    usage: 'rewind <session> <turn>',
    description: 'go back to just before a turn',
    options: REWIND_OPTIONS,
    asks: true,
    load: async () => (await import('./commands/rewind')).rewind,
  },
  {
    usage: 'redo <session>',
    description: 'take back the last undo or rewind',
    asks: true,
    load: async () => (await import('./commands/redo')).redo,
  },
  {
    usage: 'search [text...]',
    description: 'find words in all sessions; "quotes" make a phrase, and repo:, branch:, age: and file: are filters',
    options: [
      ['--tools', 'also search the input and output of tools'],
      ['--repo <name>', 'only in this repository'],
      ['--branch <name>', 'only on this branch'],
      ['--since <age>', 'only sessions used since this age or date (7d, 2026-03-01)'],
      ['--file <path>', 'only sessions that changed this file'],
      ['--limit <n>', 'stop after n hits'],
    ],
    load: async () => (await import('./commands/search')).search,
  },
  {
    usage: 'doctor [session]',
    description: 'check one session, or all, for what Copilot would refuse or lose',
    options: [
      ['--fix', 'repair the faults'],
      ['--remove-oversized', 'with --fix: also take out attachments and results that are too large to send'],
    ],
    asks: true,
    load: async () => (await import('./commands/doctor')).doctor,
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
    load: async () => (await import('./commands/prune')).prune,
  },
  {
    usage: 'pin [session...]',
    description: 'keep sessions from prune and delete-all; with none, list the pinned ones',
    asks: true,
    load: async () => (await import('./commands/pins')).pin,
  },
  {
    usage: 'unpin <session...>',
    description: 'take the pin off sessions',
    asks: true,
    load: async () => (await import('./commands/pins')).unpin,
  },
  {
    usage: 'completion <shell>',
    description: 'print the completion script for bash, zsh or fish',
    load: async () => (await import('./commands/completion')).printScript,
  },
];
