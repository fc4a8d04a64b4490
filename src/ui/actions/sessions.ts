import { UserError } from '../../base/errors';
import { formatBytes, plural } from '../../base/text/format';
import { ellipsize } from '../../base/text/width';
import { deleteSessions, pruneSessions } from '../../operations/delete';
import type { PrunePlan } from '../../sessions/prune';
import { renameSession } from '../../sessions/rename';
import type { SessionRef } from '../../store/home/layout';
import { setPinned } from '../../store/home/pins';
import { plain } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { Focus } from '../focus';
import { type DashboardOperator, remarkOnFailures } from '../operator';
import { EMPTY_ROW } from '../panes/sessions/listing';
import type { Picker } from '../panes/sessions/picker';
import type { Viewer } from '../session/viewer';
import type { StatusBar } from '../status-bar';

export interface Needs {
  picker: Picker;
  viewer: Viewer;
  focus: Focus;
  dialogs: Dialogs;
  status: StatusBar;
  operator: DashboardOperator;
}

export async function togglePin({ picker, viewer, operator, status }: Needs): Promise<void> {
  const ids = picker.marked.size > 0 ? [...picker.marked] : [viewer.current.ref.id];
  const isPinning = ids.some((id) => !picker.pins.has(id));
  for (const id of ids) {
    await setPinned(operator.environment.home, id, isPinning);
    picker.pins[isPinning ? 'add' : 'delete'](id);
  }
  picker.marked.clear();
  status.say(
    isPinning
      ? `Pinned ${plural(ids.length, 'session')}. Prune and delete-all skip what is pinned.`
      : `Unpinned ${plural(ids.length, 'session')}.`,
  );
}

export async function deleteAll({ picker, focus, dialogs, operator }: Needs): Promise<void> {
  const review = async ({ sessions, skipped, bytes }: PrunePlan) => {
    const kept = skipped.length > 0 ? ` ${plural(skipped.length, 'session')} pinned or in use will stay.` : '';
    if (sessions.length === 0) throw new UserError(`There is nothing to delete.${kept}`);
    const question = `Move ${plural(sessions.length, 'session')} (${formatBytes(bytes)}) to the trash?${kept}`;
    const agrees = await dialogs.confirm('Delete all?', 'delete', plain(question));
    if (agrees) focus.moveTo('sessions', false);
    return agrees;
  };
  const done = await pruneSessions(operator, () => picker.selectAll(), review);
  if (!done) return;
  const ids = done.deleted.map(({ id }) => id);
  operator.reportChange(ids, `Moved ${plural(ids.length, 'session')} to the trash.${remarkOnFailures(done.failures)}`);
}

async function remove(
  { picker, operator }: Needs,
  ids: readonly string[],
  { name, review }: { name?: string; review?(): Promise<boolean> } = {},
): Promise<void> {
  const done = await deleteSessions(operator, ids, review);
  if (!done) return;
  const { deleted, failures } = done;
  for (const id of deleted) picker.marked.delete(id);
  const what = name ? `"${name}"` : plural(deleted.length, 'session');
  operator.reportChange(deleted, `Moved ${what} to the trash.${remarkOnFailures(failures)}`);
}

export async function deleteSelected(needs: Needs): Promise<void> {
  const { picker, viewer, dialogs } = needs;
  if (picker.marked.size > 0) return remove(needs, [...picker.marked]);
  if (picker.selected?.id !== EMPTY_ROW) return remove(needs, [viewer.current.ref.id], { name: viewer.current.name });
  const ids = (await picker.emptyIds()).filter((id) => !picker.pins.has(id));
  const question = plain(`Move ${plural(ids.length, 'session')} with no prompt to the trash?`);
  await remove(needs, ids, { review: () => dialogs.confirm('Delete?', 'delete', question) });
}

/** What is typed meanwhile is meant for the session, and not for the pane that has the focus now. */
const resolve = ({ picker, status }: Needs, given: string): Promise<SessionRef> =>
  status.runJob('Looking for the session', () => picker.resolve(given), { holdsKeys: true });

export async function deleteNamed(needs: Needs, given: string): Promise<void> {
  const { picker, viewer, focus } = needs;
  const { id } = given ? await resolve(needs, given) : viewer.current.ref;
  if (id === viewer.session?.ref.id) focus.moveTo('sessions', false);
  await remove(needs, [id], { name: (await picker.refresh([id]))[0]?.name });
}

export async function resume(needs: Needs, given: string): Promise<void> {
  if (given) await needs.viewer.show(await resolve(needs, given), 'prompt');
  else needs.focus.moveTo('sessions', false);
}

export async function rename({ viewer, operator }: Needs, given: string): Promise<void> {
  const { ref, thread } = viewer.current;
  const name = await operator.wait('Naming', () => thread().call('chooseName', ref, given));
  await operator.change([ref.id], 'Renaming', () => renameSession(ref, name));
  operator.reportChange([ref.id], `Renamed to "${name}".`);
}

export async function askForName(needs: Needs): Promise<void> {
  const { viewer, dialogs } = needs;
  const { ref, name: old, summary } = viewer.current;
  const name = await dialogs.askText(
    `Rename "${ellipsize(old, 50)}" to what?`,
    'a new name, or nothing for a short title of its work',
    summary?.isNamed ? old : '',
  );
  if (name !== undefined && viewer.session?.ref === ref) await rename(needs, name);
}
