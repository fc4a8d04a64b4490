import type { Needs as CompactionNeeds } from '../actions/compaction';
import type { Needs as CopilotNeeds } from '../actions/copilot';
import type { Needs as DetailsNeeds } from '../actions/details';
import type { Needs as DoctorNeeds } from '../actions/doctor';
import type { Needs as RewindNeeds } from '../actions/rewind';
import type { Needs as SessionsNeeds } from '../actions/sessions';
import type { Needs as TrashNeeds } from '../actions/trash';
import type { Needs as TrimNeeds } from '../actions/trim';
import type { Command } from './command';
import { lazily } from './command';

type Needs = SessionsNeeds &
  TrashNeeds &
  DetailsNeeds &
  CopilotNeeds &
  CompactionNeeds &
  RewindNeeds &
  DoctorNeeds &
  TrimNeeds;

/** What can be done to a session, from any pane. */
export function sessionCommands(needs: Needs): Command[] {
  const { needsSession, needsIndex } = needs.viewer;
  const sessions = lazily(() => import('../actions/sessions'), needs);
  const trash = lazily(() => import('../actions/trash'), needs);
  const details = lazily(() => import('../actions/details'), needs);
  const copilot = lazily(() => import('../actions/copilot'), needs);
  const compaction = lazily(() => import('../actions/compaction'), needs);
  const rewind = lazily(() => import('../actions/rewind'), needs);
  const doctor = lazily(() => import('../actions/doctor'), needs);
  const trim = lazily(() => import('../actions/trim'), needs);
  return [
    {
      scope: 'panes',
      keys: ['u'],
      slash: 'restore',
      label: 'restore',
      description: 'Take back the last delete, rename, compaction, trim, rewind or repair',
      run: trash('restoreLast'),
    },
    {
      scope: 'panes',
      keys: ['o'],
      slash: 'copilot',
      label: 'open in Copilot',
      description: 'Go to the terminal that has this session open, or else hand this one to Copilot CLI',
      disabled: needsSession,
      run: copilot('openInCopilot'),
    },
    {
      scope: 'panes',
      keys: ['c'],
      slash: 'compact [FOCUS]',
      label: 'compact',
      description: 'Preview a compaction, then accept, edit or cancel it',
      disabled: needsSession,
      run: compaction('compact'),
    },
    {
      scope: 'panes',
      keys: ['T'],
      slash: 'trim',
      description: 'Preview clearing old tool results from the window, then accept or cancel',
      disabled: needsSession,
      run: trim('trim'),
    },
    {
      scope: 'panes',
      keys: ['r'],
      label: 'rename',
      description: 'Rename the session',
      disabled: needsSession,
      run: sessions('askForName'),
    },
    {
      scope: 'panes',
      slash: 'rename [NAME]',
      description: 'Rename the session. With no name, make a short title of its work',
      disabled: needsSession,
      run: sessions('rename'),
    },
    {
      scope: 'panes',
      keys: ['S'],
      slash: 'session',
      description: "Show the session's id, times, tokens and paths",
      disabled: needsSession,
      run: details('showSession'),
    },
    {
      scope: 'panes',
      keys: ['C'],
      slash: 'session checkpoints [N]',
      description: 'List the checkpoints, or show one',
      disabled: needsSession,
      run: details('showCheckpoints'),
    },
    {
      scope: 'panes',
      keys: ['P'],
      slash: 'session plan',
      description: 'Show the plan and the todos',
      disabled: needsSession,
      run: details('showPlan'),
    },
    {
      scope: 'panes',
      slash: 'session todos',
      description: 'Show the plan and the todos',
      disabled: needsSession,
      run: details('showPlan'),
    },
    {
      scope: 'panes',
      slash: 'session files',
      description: "List the session's own files",
      disabled: needsSession,
      run: details('showFiles'),
    },
    {
      scope: 'panes',
      slash: 'session delete [ID]',
      description: 'Move a session to the trash',
      run: sessions('deleteNamed'),
    },
    {
      scope: 'panes',
      slash: 'session delete-all',
      description: 'Move all sessions to the trash, but for those pinned or in use',
      run: sessions('deleteAll'),
    },
    {
      scope: 'panes',
      slash: 'resume [SESSION]',
      description: 'Go to the picker, or to a session',
      run: sessions('resume'),
    },
    {
      scope: 'panes',
      slash: 'fork [NAME]',
      description: 'Copy the session into a new one',
      disabled: needsSession,
      run: compaction('fork'),
    },
    {
      scope: 'panes',
      slash: 'fork --light [NAME]',
      description: 'Copy the session without the history that its last compaction replaced',
      disabled: needsSession,
      run: doctor('forkLight'),
    },
    {
      scope: 'panes',
      slash: 'handoff [FOCUS]',
      description: 'Start a fresh session with the summary, the plan and the prompts that you tick',
      disabled: needsSession,
      run: compaction('handOff'),
    },
    {
      scope: 'panes',
      slash: 'undo',
      description: 'Take back the last turn and its file changes',
      disabled: needsSession,
      run: rewind('undo'),
    },
    {
      scope: 'panes',
      slash: 'rewind [TURN]',
      description: 'Open the timeline, to go back to before any turn. Esc twice does the same',
      disabled: needsIndex,
      run: rewind('openTimeline'),
    },
    {
      scope: 'panes',
      slash: 'redo',
      description: 'Reverse the last undo or rewind',
      disabled: needsSession,
      run: rewind('redo'),
    },
    {
      scope: 'panes',
      slash: 'doctor',
      description: 'Check the session, and repair it',
      disabled: needsSession,
      run: doctor('doctor'),
    },
    { scope: 'panes', slash: 'trash', description: 'List all that can be restored', run: trash('showTrash') },
  ];
}
