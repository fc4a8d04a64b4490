import { plural } from '../../base/text/format';
import { resolveSession } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import { locateSession, type SessionRef } from '../../store/home/layout';
import { readPins, setPinned } from '../../store/home/pins';
import type { Invocation } from '../invocation';
import { confirm, report, table } from '../output';

const namesOf = (refs: SessionRef[]) => refs.map((ref) => ({ id: ref.id, name: summarize(ref).name }));
const rowsOf = (sessions: { id: string; name: string }[]) => table(sessions.map(({ id, name }) => [id, name]));

async function change({ environment, args, flags }: Invocation, pinned: boolean): Promise<void> {
  const sessions = namesOf(await Promise.all(args.map((given) => resolveSession(environment, given))));
  const verb = pinned ? 'Pin' : 'Unpin';
  const json = { pinned, sessions };
  if (!(await confirm(flags, { text: `${verb}:\n${rowsOf(sessions)}`, json, question: 'Go ahead?' }))) return;
  for (const { id } of sessions) await setPinned(environment.home, id, pinned);
  await report(flags, json, `${verb}ned ${plural(sessions.length, 'session')}.`);
}

export function pin(invocation: Invocation): Promise<void> {
  if (invocation.args.length > 0) return change(invocation, true);
  const { home } = invocation.environment;
  const sessions = namesOf([...readPins(home)].flatMap((id) => locateSession(home, id) ?? []));
  return report(invocation.flags, sessions, rowsOf(sessions) || 'No session is pinned.');
}

export const unpin = (invocation: Invocation): Promise<void> => change(invocation, false);
