import type { Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import type { Failure } from '../../operations/operator';
import { listTrash } from '../../sessions/trash';
import { findSession, pickSession } from '../../store/catalog/resolve';
import { nextToRestore, restoreSession } from '../../store/journal/change';
import type { JournalEntry } from '../../store/journal/entries';
import { describeRestored } from '../../store/journal/restore';
import type { CommonFlags, Invocation } from '../invocation';
import { reportFailures } from '../operator';
import { print, printJson, report } from '../output';

/** More ids than this make a command that is hard to copy, and thousands one that no shell takes. */
const LISTED_IDS = 8;

const quoted = (word: string) => (/^[\w./:@+-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** The command that brings back these sessions, which were deleted from `since` until now. */
export function restoreCommand(ids: readonly string[], since: number, { home }: CommonFlags): string {
  const batch = `--batch ${since.toString(36)}-${Date.now().toString(36)}`;
  return `ctxdeck restore ${ids.length > LISTED_IDS ? batch : ids.join(' ')}${home ? ` --home ${quoted(home)}` : ''}`;
}

function idsInBatch(restorable: readonly JournalEntry[], code: string): string[] {
  const [from = 0, to = 0] = code.split('-').map((time) => Number.parseInt(time, 36));
  const found = restorable.filter(({ action, time }) => action === 'delete' && time >= from && time <= to);
  if (found.length === 0) throw new UserError(`Nothing of the batch "${code}" is in the trash.`);
  return found.map(({ sessionId }) => sessionId);
}

/** The session may be in the trash, or have had the given name before a rename. */
async function idToRestore(
  environment: Environment,
  restorable: readonly JournalEntry[],
  given: string,
): Promise<string> {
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

async function restoreOne(home: string, id: string, isDryRun?: boolean): Promise<{ json: object; text: string }> {
  if (isDryRun) {
    const entry = nextToRestore(home, id);
    const text = entry
      ? `Would restore "${entry.sessionName}", as before it was ${entry.label}.`
      : 'There is nothing to restore.';
    return { json: { dryRun: true, id, action: entry?.action ?? null }, text };
  }
  const restored = await restoreSession(home, id);
  const json = { id, action: restored.entry.action, fork: restored.fork?.id ?? null, left: restored.left };
  return { json, text: describeRestored(restored) };
}

export async function restore({ environment, args, flags }: Invocation<{ batch?: string }>): Promise<void> {
  const { home } = environment;
  if (args.length === 0 && flags.batch === undefined)
    throw new UserError('Say which session to restore. `ctxdeck trash` lists what can be restored.');
  const restorable = listTrash(home).filter(({ state }) => state !== 'restored');
  // All are found before any is changed.
  const ids = new Set(flags.batch === undefined ? [] : idsInBatch(restorable, flags.batch));
  for (const given of args) ids.add(await idToRestore(environment, restorable, given));
  if (args.length === 1 && flags.batch === undefined) {
    const { json, text } = await restoreOne(home, [...ids][0] as string, flags.dryRun);
    return report(flags, json, text);
  }
  const [sessions, failures]: [object[], Failure[]] = [[], []];
  for (const id of ids)
    await restoreOne(home, id, flags.dryRun).then(
      ({ json, text }) => (flags.json ? void sessions.push(json) : print(text)),
      (error) => failures.push({ id, error }),
    );
  if (flags.json) await printJson({ sessions });
  reportFailures(failures);
}
