import { summarize } from '../store/catalog/summarize';
import type { SessionSummary } from '../store/catalog/summary';
import type { SessionRef } from '../store/home/layout';
import { locateSession, shortId } from '../store/home/layout';
import { entriesOf } from '../store/journal/entries';

/** The name of a session that has spent something, also if it is in the trash or gone. */
export function nameOfSpender(home: string, id: string, known?: SessionSummary): string {
  const ref = known ? undefined : locateSession(home, id);
  if (known || ref) return (known ?? summarize(ref as SessionRef)).name;
  const trashed = entriesOf(home, id).at(-1)?.sessionName;
  return trashed ? `${trashed} (in the trash)` : `${shortId(id)} (deleted)`;
}
