import { type Command, lazily } from '../../commands/command';
import type { Needs as ActionNeeds } from './actions';
import type { Needs as ConnectionNeeds } from './connection';
import type { Needs as ModelNeeds } from './models';

export type CommandNeeds = ActionNeeds & ConnectionNeeds & ModelNeeds;

/** Where and how the agent works. These run from any pane. */
export function agentCommands(needs: CommandNeeds): Command[] {
  const { needsSession } = needs.viewer;
  const actions = lazily(() => import('./actions'), needs);
  const modes = lazily(() => import('./modes'), needs);
  const connection = lazily(() => import('./connection'), needs);
  return [
    {
      scope: 'panes',
      keys: ['n'],
      slash: 'new [NAME]',
      label: 'new',
      description: 'Start a session in this folder',
      run: actions('startSession'),
    },
    {
      scope: 'panes',
      slash: 'clear',
      description: "Start a new session in this session's folder. The old one stays",
      disabled: needsSession,
      run: actions('clear'),
    },
    {
      scope: 'panes',
      slash: 'cd [FOLDER]',
      description: "Change the session's folder",
      disabled: needsSession,
      run: actions('changeFolder'),
    },
    {
      scope: 'panes',
      slash: 'add-dir FOLDER',
      description: 'Let the agent and @ references use another folder',
      disabled: needsSession,
      run: actions('addFolder'),
    },
    {
      scope: 'panes',
      slash: 'model [NAME]',
      description: 'Choose the model of the next turns from a list, or name it',
      disabled: needsSession,
      run: lazily(() => import('./models'), needs)('chooseModel'),
    },
    {
      scope: 'panes',
      slash: 'plan [PROMPT]',
      description: 'Turn plan mode on or off. In it, only plan.md can change',
      disabled: needsSession,
      run: modes('plan'),
    },
    {
      scope: 'panes',
      slash: 'autopilot [PROMPT]',
      description: 'Turn autopilot on or off, on the Copilot engine. It allows all',
      disabled: needsSession,
      run: modes('autopilot'),
    },
    {
      scope: 'panes',
      slash: 'allow-all [off]',
      description: 'Let edits and commands run unasked in this session, until you quit',
      disabled: needsSession,
      run: modes('allowAll'),
    },
    {
      scope: 'panes',
      slash: 'permissions [MODE]',
      description: 'Show whether edits and commands ask first, or set it: default or allow-all',
      disabled: needsSession,
      run: modes('permissions'),
    },
    {
      scope: 'panes',
      slash: 'stop',
      description: "Stop the running turn, also a connected Copilot's",
      disabled: needsSession,
      run: connection('stop'),
    },
    {
      scope: 'panes',
      slash: 'connect [permissions]',
      description: 'Add ctxdeck to Copilot CLI, to act on the sessions that it runs',
      run: connection('connect'),
    },
    {
      scope: 'panes',
      slash: 'disconnect',
      description: 'Take ctxdeck out of Copilot CLI again',
      run: connection('disconnect'),
    },
  ];
}
