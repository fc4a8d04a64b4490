import type { Environment } from '../base/environment';
import type { Settings } from '../base/settings/settings';
import type { SessionRef } from '../store/home/layout';
import type { Command } from './commands/command';
import { generalCommands } from './commands/general';
import { navigationCommands } from './commands/navigation';
import { sessionCommands } from './commands/session';
import { Dialogs } from './dialogs/dialogs';
import { Focus } from './focus';
import { DashboardOperator } from './operator';
import { chroniclePane } from './panes/chronicle/pane';
import { contextPane } from './panes/context/pane';
import { conversationPane } from './panes/conversation/pane';
import { diffPane } from './panes/diff/pane';
import { Hits } from './panes/hits/hits';
import { hitsPane } from './panes/hits/pane';
import type { WorkOptions } from './panes/prompt/agents';
import { promptPane } from './panes/prompt/pane';
import { Prompting } from './panes/prompt/prompting';
import type { Listing } from './panes/sessions/listing';
import { sessionsPane } from './panes/sessions/pane';
import { Picker } from './panes/sessions/picker';
import { usagePane } from './panes/usage/pane';
import { Viewer } from './session/viewer';
import type { Shell } from './shell';
import { StatusBar } from './status-bar';
import { Typing } from './typing';

export interface Opening {
  environment: Environment;
  settings: Settings;
  /** The first rows of the picker. */
  listing: Listing;
  /** The session to show first. Without one, it is the first row's. */
  first?: SessionRef;
  work?: WorkOptions;
}

/** In the order of Tab, and within a column from the top. */
const PANES = [sessionsPane, conversationPane, promptPane, contextPane, chroniclePane, diffPane, hitsPane, usagePane];

/** Makes the parts of the dashboard. Each module names those that it needs, and sees no others. */
export function wire({ environment, settings, listing, first, work = {} }: Opening, shell: Shell) {
  const commands: Command[] = [];
  const focus = new Focus();
  const typing = new Typing();
  const status = new StatusBar(shell.requestPaint);
  const dialogs = new Dialogs(focus, typing, shell.requestPaint);
  const picker = new Picker(listing, first?.id);
  const basics = { environment, settings, shell, commands, focus, typing, status, dialogs, picker };
  const viewer = new Viewer(basics);
  const prompting = new Prompting({ ...basics, viewer }, work);
  const operator = new DashboardOperator({ ...basics, viewer, prompting });
  const state = { ...basics, viewer, prompting, operator, hits: new Hits({ ...basics, viewer }) };
  const panes = PANES.map((make) => make(state));
  const parts = { ...state, panes };
  // Within a scope, this is the order of the footer.
  commands.push(
    ...panes.flatMap((pane) => pane.commands),
    ...sessionCommands(parts),
    ...navigationCommands(parts),
    ...generalCommands(parts),
  );
  focus.panes = panes;
  focus.onMove(shell.requestPaint);
  return parts;
}
