import { UserError } from '../../runtime/errors';
import { setPinned } from '../../store/pins';
import { applyPrune, planPrune } from '../../store/prune';
import { formatBytes, plural } from '../../text/format';
import type { App } from '../app';
import { plain } from '../dialog';
import { confirm } from './ask';
import { changing, recordChange } from './changing';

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
