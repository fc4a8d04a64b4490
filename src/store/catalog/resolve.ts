import type { Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import { listSessions, locateSession, type SessionRef, sessionRef, sessionsDir, shortId } from '../home/layout';

const ID_PREFIX = /^[0-9a-f]{7}[0-9a-f-]*$/;
const LISTED_CANDIDATES = 20;

type Named = { id: string; name: string; hasPrompt?: boolean };

const folded = (text: string) => text.trim().replace(/\s+/g, ' ').normalize().toLowerCase();

/** The one candidate that an id, an id prefix or a name stands for. Throws if there are several. */
export function pickSession<T extends Named>(candidates: readonly T[], given: string): T | undefined {
  const wanted = folded(given);
  const tests = [
    ({ id }: Named) => id.toLowerCase() === wanted,
    // A session whose first prompt was refused must not stand in the way of the next try.
    ({ name, hasPrompt }: Named) => folded(name) === wanted && hasPrompt && !ID_PREFIX.test(wanted),
    ({ id, name }: Named) => folded(name) === wanted || (ID_PREFIX.test(wanted) && id.toLowerCase().startsWith(wanted)),
  ];
  const found = tests.map((test) => candidates.filter(test)).find((matches) => matches.length > 0) ?? [];
  if (found.length <= 1) return found[0];
  const rows = found.slice(0, LISTED_CANDIDATES).map(({ id, name }) => `  ${id}  ${name}`);
  if (found.length > rows.length) rows.push(`  and ${found.length - rows.length} more`);
  throw new UserError(`"${given}" fits ${found.length} sessions. Give the id of one:\n${rows.join('\n')}`);
}

/** An id, or a prefix that only one id has, is found without reading any session. */
export async function findSession(environment: Environment, given: string): Promise<SessionRef | undefined> {
  const { home } = environment;
  const exact = locateSession(home, given);
  if (exact) return exact;
  const prefix = folded(given);
  const byPrefix = ID_PREFIX.test(prefix) ? listSessions(home).filter(({ id }) => id.startsWith(prefix)) : [];
  if (byPrefix.length === 1) return byPrefix[0];
  const { readCatalog } = await import('./catalog');
  const summary = pickSession(readCatalog(environment), given);
  return summary && sessionRef(home, summary.id, summary.flat);
}

export async function resolveSession(environment: Environment, given: string): Promise<SessionRef> {
  const ref = await findSession(environment, given);
  if (ref) return ref;
  throw new UserError(
    `No session in ${sessionsDir(environment.home)} has the id or name "${given}". An id prefix needs 7 or more digits. \`ctxdeck list\` shows them all.`,
  );
}

/** What to tell someone who gives a session a name that another has. */
export async function takenNotice(environment: Environment, name: string, ownId?: string): Promise<string | undefined> {
  const { readCatalog } = await import('./catalog');
  const other = readCatalog(environment).find(
    (it) => it.id !== ownId && it.hasPrompt && folded(it.name) === folded(name),
  );
  return (
    other &&
    `The name "${other.name}" is taken, by session ${shortId(other.id)}. With two of one name, each has to be opened by its id.`
  );
}
