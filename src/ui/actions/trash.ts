import { UserError } from '../../base/errors';
import { formatAge, plural } from '../../base/text/format';
import type { Operator } from '../../operations/operator';
import { changeEach } from '../../operations/operator';
import { restoreInWorker } from '../../rewind/rewind';
import { listTrash } from '../../sessions/trash';
import type { SessionRef } from '../../store/home/layout';
import { locateSession } from '../../store/home/layout';
import { restoreSession } from '../../store/journal/change';
import type { JournalEntry } from '../../store/journal/entries';
import { describeRestored } from '../../store/journal/restore';
import { DialogList } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import { type DashboardOperator, remarkOnFailures } from '../operator';
import type { Viewer } from '../session/viewer';
import type { StatusBar } from '../status-bar';

export interface Needs {
  viewer: Viewer;
  dialogs: Dialogs;
  status: StatusBar;
  operator: DashboardOperator;
}

async function restore({ viewer, status, operator }: Needs, ids: readonly string[]): Promise<void> {
  const { home } = operator.environment;
  let said = '';
  let shown: SessionRef | undefined;
  const sessions = ids.map((id) => ({ id }));
  const { done, failures } = await changeEach(operator, 'Restoring', sessions, async ({ id }) => {
    const restored = await restoreSession(home, id, undefined, restoreInWorker);
    said = describeRestored(restored);
    shown = restored.fork ?? locateSession(home, id);
  });
  if (shown) await viewer.show(shown);
  status.say(`${done.length > 1 ? `Restored ${plural(done.length, 'session')}.` : said}${remarkOnFailures(failures)}`);
}

const restorable = ({ environment }: Operator) =>
  listTrash(environment.home).filter(({ state }) => state !== 'restored');

/** With nothing from this run to take back, only a delete is restored unasked: anything older could be a surprise. */
export async function restoreLast(needs: Needs): Promise<void> {
  const { operator } = needs;
  const ids = operator.changes.at(-1);
  if (ids) {
    await restore(needs, ids);
    operator.changes.pop();
    return;
  }
  const [newest] = restorable(operator);
  if (!newest) throw new UserError('There is nothing to restore.');
  return newest.action === 'delete' ? restore(needs, [newest.sessionId]) : showTrash(needs);
}

export function showTrash(needs: Needs): void {
  const { operator, dialogs } = needs;
  const entries = restorable(operator);
  const now = Date.now();
  const list = new DialogList(
    entries,
    ({ sessionName, label, time }) => ({
      left: [[sessionName], [`  ${label}`, 'muted']],
      right: [[formatAge(time, now), 'muted']],
    }),
    'The trash is empty.',
  );
  const restoreSelected = () => {
    const entry = list.selected as JournalEntry;
    const newer = entries.find(({ sessionId }) => sessionId === entry.sessionId);
    if (newer !== entry) throw new UserError(`It was ${newer?.label} after that. Restore that first.`);
    dialogs.close();
    operator.forgetChange(entry.sessionId);
    return restore(needs, [entry.sessionId]);
  };
  dialogs.open({
    title: 'Trash',
    note: 'ctxdeck trash --empty frees the space',
    isSmall: true,
    list,
    bindings: [{ keys: ['enter'], label: 'restore', when: () => entries.length > 0, run: restoreSelected }],
  });
}
