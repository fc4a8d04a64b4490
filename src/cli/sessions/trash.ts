import type { Environment } from '../../runtime/environment';
import { UserError } from '../../runtime/errors';
import { restoreSession } from '../../store/change';
import { destroyEntries, diskUse, listTrash } from '../../store/housekeeping';
import { entriesOf, isInterrupted, type JournalEntry } from '../../store/journal/entries';
import { describeRestored } from '../../store/journal/restore';
import { findSession, pickSession } from '../../store/resolve';
import { formatBytes, formatDateTime, plural } from '../../text/format';
import { confirm, report, table } from '../output';
import type { Invocation } from '../subcommand';

/** The session may be in the trash, or have had the given name before a rename. */
async function idToRestore(environment: Environment, given: string): Promise<string> {
  const { home } = environment;
  const restorable = listTrash(home).filter(({ state }) => state !== 'restored');
  const journalled = new Map(
    restorable.toReversed().map(({ sessionId, sessionName }) => [sessionId, { id: sessionId, name: sessionName }]),
  );
  if (journalled.has(given)) return given;
  const present = (await findSession(environment, given))?.id;
  const id =
    present && journalled.has(present) ? present : (pickSession([...journalled.values()], given)?.id ?? present);
  if (!id)
    throw new UserError(
      `Nothing in the store or the trash has the id or name "${given}". \`ctxdeck trash\` lists what can be restored.`,
    );
  return id;
}

export async function restore({ environment, args, flags }: Invocation): Promise<void> {
  const id = await idToRestore(environment, args[0] as string);
  if (flags.dryRun) {
    const entry = entriesOf(environment.home, id).findLast(({ state }) => state !== 'restored');
    const text = entry
      ? `Would restore "${entry.sessionName}" (it was ${entry.label}).`
      : 'There is nothing to restore.';
    return report(flags, { dryRun: true, id, action: entry?.action ?? null }, text);
  }
  const restored = await restoreSession(environment.home, id);
  await report(
    flags,
    { id, action: restored.entry.action, fork: restored.fork?.id ?? null, left: restored.left },
    describeRestored(restored),
  );
}

const remarkOn = (entry: JournalEntry) =>
  isInterrupted(entry) ? ' (interrupted)' : entry.state === 'restored' ? ' (since restored)' : '';

export async function trash({ environment: { home }, flags }: Invocation<{ empty?: boolean }>): Promise<void> {
  const entries = listTrash(home).filter((entry) => !(flags.empty && isInterrupted(entry)));
  const sizes = entries.map((entry) => diskUse(entry.dir));
  const items = entries.map(({ sessionId, sessionName, action, label, state, time }, at) => ({
    id: sessionId,
    name: sessionName,
    action,
    label,
    state,
    time: new Date(time).toISOString(),
    bytes: sizes[at] as number,
  }));
  const bytes = sizes.reduce((sum, size) => sum + size, 0);
  const rows = entries.map((entry, at) => [
    entry.sessionId.slice(0, 8),
    formatDateTime(entry.time),
    formatBytes(sizes[at] as number),
    entry.sessionName,
    entry.label + remarkOn(entry),
  ]);
  const text =
    entries.length > 0
      ? `${table(rows, [2])}\n\n${plural(entries.length, 'item')}, ${formatBytes(bytes)}.`
      : 'The trash is empty.';
  if (!flags.empty) return report(flags, items, text);
  const json = { destroyed: items, bytes };
  if (
    (entries.length > 0 || flags.dryRun) &&
    !(await confirm(flags, { text, json, question: 'Destroy all of this for good?' }))
  )
    return;
  destroyEntries(home, entries);
  await report(flags, json, 'The trash is empty.');
}
