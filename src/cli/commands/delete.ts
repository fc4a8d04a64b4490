import { formatBytes } from '../../base/text/format';
import { deleteSessions } from '../../operations/delete';
import { resolveSession } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import { assertSoleWriter } from '../../store/home/hold';
import type { Invocation } from '../invocation';
import { commandLineOperator, reportFailures } from '../operator';
import { confirm, report, table } from '../output';
import { restoreCommand } from './restore';

export async function remove(invocation: Invocation): Promise<void> {
  const { environment, args, flags } = invocation;
  const found = await Promise.all(args.map((given) => resolveSession(environment, given)));
  const refs = [...new Map(found.map((ref) => [ref.id, ref])).values()];
  for (const ref of refs) assertSoleWriter(ref);
  const sessions = refs.map((ref) => summarize(ref)).map(({ id, name, bytes }) => ({ id, name, bytes }));
  const rows = sessions.map(({ id, name, bytes }) => ['', id, formatBytes(bytes), name]);
  const preview = { text: `Move to the trash:\n${table(rows, [2])}`, json: { sessions }, question: 'Go ahead?' };
  const ids = refs.map(({ id }) => id);
  const since = Date.now();
  const done = await deleteSessions(commandLineOperator(invocation), ids, () => confirm(flags, preview));
  if (!done) return;
  await report(
    flags,
    { sessions: sessions.filter(({ id }) => done.deleted.includes(id)) },
    done.deleted.length === 0
      ? 'Nothing was moved.'
      : `Moved to the trash. \`${restoreCommand(done.deleted, since, flags)}\` takes that back.`,
  );
  reportFailures(done.failures);
}
