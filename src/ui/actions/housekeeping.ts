import { nextTurnOfLoop } from '../../base/async';
import { explain, UserError } from '../../base/errors';
import { formatAge, formatBytes, plural } from '../../base/text/format';
import { restoreInWorker } from '../../rewind/rewind';
import { chooseName, listTrash, renameSession, trashSession } from '../../sessions/housekeeping';
import { applyPrune, planPrune } from '../../sessions/prune';
import { locateSession, type SessionRef } from '../../store/home/layout';
import { setPinned } from '../../store/home/pins';
import { restoreSession } from '../../store/journal/change';
import type { JournalEntry } from '../../store/journal/entries';
import { describeRestored } from '../../store/journal/restore';
import type { App } from '../app';
import { askText, confirm } from '../dialogs/ask';
import { DialogList, plain } from '../dialogs/dialog';
import { EMPTY_ROW } from '../panes/sessions/listing';
import { changing, forgetChange, recordChange } from './changing';

export async function togglePin(app: App): Promise<void> {
  const { picker } = app;
  const ids = picker.marked.size > 0 ? [...picker.marked] : [app.current.ref.id];
  const isPinning = ids.some((id) => !picker.pins.has(id));
  for (const id of ids) {
    await setPinned(app.environment.home, id, isPinning);
    picker.pins[isPinning ? 'add' : 'delete'](id);
  }
  picker.marked.clear();
  app.say(
    isPinning
      ? `Pinned ${plural(ids.length, 'session')}. Prune and delete-all skip what is pinned.`
      : `Unpinned ${plural(ids.length, 'session')}.`,
  );
}

export async function deleteAll(app: App): Promise<void> {
  const plan = await app.runJob('Listing the sessions', ({ signal }) => planPrune(app.environment, {}, signal));
  const kept = plan.skipped.length > 0 ? ` ${plural(plan.skipped.length, 'session')} pinned or in use will stay.` : '';
  if (plan.sessions.length === 0) throw new UserError(`There is nothing to delete.${kept}`);
  if (
    !(await confirm(
      app,
      'Delete all?',
      'delete',
      plain(`Move ${plural(plan.sessions.length, 'session')} (${formatBytes(plan.bytes)}) to the trash?${kept}`),
    ))
  )
    return;
  app.focusOn('picker', false);
  const { deleted } = await changing(app, plan.sessions, () =>
    app.runJob(
      'Deleting',
      (job) =>
        applyPrune(app.environment, plan, {
          signal: job.signal,
          onProgress: (done, total) => {
            job.label = `Deleting ${done} of ${total}`;
            app.changed();
          },
        }),
      { stopsItself: true },
    ),
  );
  recordChange(
    app,
    deleted.map(({ id }) => id),
    `Moved ${plural(deleted.length, 'session')} to the trash.`,
  );
}

/** Goes on past a session that cannot be changed, and lets the screen breathe between two. */
async function forEachSession(
  app: App,
  label: string,
  ids: readonly string[],
  operation: (id: string) => Promise<unknown>,
) {
  const done: string[] = [];
  const failures: unknown[] = [];
  const all = async (signal?: AbortSignal) => {
    for (const id of ids) {
      if (signal?.aborted) break;
      await operation(id).then(
        () => done.push(id),
        (error) => failures.push(error),
      );
      if (app.job && signal) app.job.label = `${label} ${done.length} of ${ids.length}`;
      app.changed();
      await nextTurnOfLoop();
    }
  };
  await changing(
    app,
    ids.map((id) => ({ id })),
    () => (ids.length > 1 ? app.runJob(label, (job) => all(job.signal), { stopsItself: true }) : all()),
  );
  if (done.length === 0 && failures.length > 0) throw failures[0];
  return { done, remark: failures.length > 0 ? ` ${failures.length} failed: ${explain(failures[0])}` : '' };
}

async function deleteSessions(app: App, ids: readonly string[], name?: string): Promise<void> {
  const { done, remark } = await forEachSession(app, 'Deleting', ids, async (id) => {
    const ref = locateSession(app.environment.home, id);
    if (!ref) throw new UserError(`Session ${id} no longer exists.`);
    await trashSession(ref);
  });
  for (const id of done) app.picker.marked.delete(id);
  recordChange(app, done, `Moved ${name ? `"${name}"` : plural(done.length, 'session')} to the trash.${remark}`);
}

export async function deleteSelected(app: App): Promise<void> {
  const { marked, selected } = app.picker;
  if (marked.size > 0) return deleteSessions(app, [...marked]);
  if (selected?.id !== EMPTY_ROW) return deleteSessions(app, [app.current.ref.id], app.current.name);
  const ids = (await app.picker.emptyIds()).filter((id) => !app.picker.pins.has(id));
  if (
    await confirm(app, 'Delete?', 'delete', plain(`Move ${plural(ids.length, 'session')} with no prompt to the trash?`))
  )
    await deleteSessions(app, ids);
}

/** What is typed meanwhile is meant for the session, and not for the pane that has the focus now. */
const resolve = (app: App, given: string): Promise<SessionRef> =>
  app.runJob('Looking for the session', () => app.picker.resolve(given), { holdsKeys: true });

export async function deleteNamed(app: App, given: string): Promise<void> {
  const { id } = given ? await resolve(app, given) : app.current.ref;
  if (id === app.session?.ref.id) app.focusOn('picker', false);
  await deleteSessions(app, [id], (await app.picker.refresh([id]))[0]?.name);
}

export async function resume(app: App, given: string): Promise<void> {
  if (given) await app.show(await resolve(app, given), 'prompt');
  else app.focusOn('picker', false);
}

export async function rename(app: App, given: string): Promise<void> {
  const { ref } = app.current;
  const name = chooseName(ref, given);
  await changing(app, [ref], () => renameSession(ref, name));
  recordChange(app, [ref.id], `Renamed to "${name}".`);
}

export async function askForName(app: App): Promise<void> {
  const { ref, name: old, summary } = app.current;
  const name = await askText(app, `Rename "${old}"`, 'a new name, or nothing to make one', summary?.isNamed ? old : '');
  if (name !== undefined && app.session?.ref === ref) await rename(app, name);
}

async function restore(app: App, ids: readonly string[]): Promise<void> {
  const { home } = app.environment;
  let said = '';
  let shown: SessionRef | undefined;
  const { done, remark } = await forEachSession(app, 'Restoring', ids, async (id) => {
    const restored = await restoreSession(home, id, undefined, restoreInWorker);
    said = describeRestored(restored);
    shown = restored.fork ?? locateSession(home, id);
  });
  if (shown) await app.show(shown);
  app.say(`${done.length > 1 ? `Restored ${plural(done.length, 'session')}.` : said}${remark}`);
}

const restorable = (app: App) => listTrash(app.environment.home).filter(({ state }) => state !== 'restored');

/** With nothing from this run to take back, only a delete is restored unasked: anything older could be a surprise. */
export async function restoreLast(app: App): Promise<void> {
  const ids = app.changes.at(-1);
  if (ids) {
    await restore(app, ids);
    app.changes.pop();
    return;
  }
  const [newest] = restorable(app);
  if (!newest) throw new UserError('There is nothing to restore.');
  return newest.action === 'delete' ? restore(app, [newest.sessionId]) : showTrash(app);
}

export function showTrash(app: App): void {
  const entries = restorable(app);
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
    app.closeDialog();
    forgetChange(app, entry.sessionId);
    return restore(app, [entry.sessionId]);
  };
  app.openDialog({
    title: 'Trash',
    note: 'ctxdeck trash --empty frees the space',
    isSmall: true,
    list,
    bindings: [{ keys: ['enter'], label: 'restore', when: () => entries.length > 0, run: restoreSelected }],
  });
}
