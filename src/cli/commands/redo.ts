import { formatDateTime } from '../../base/text/format';
import { describeRedone } from '../../rewind/describe';
import { assertIdle, redo as redoRewind } from '../../rewind/rewind';
import { resolveSession } from '../../store/catalog/resolve';
import { nextToRestore, nothingToRestore } from '../../store/journal/change';
import type { Invocation } from '../invocation';
import { confirm, report } from '../output';

export async function redo({ environment, args, flags }: Invocation): Promise<void> {
  const ref = await resolveSession(environment, args[0] as string);
  const entry = nextToRestore(ref.home, ref.id, 'rewind');
  if (!entry) throw nothingToRestore(ref.id, 'rewind');
  if (!flags.dryRun) assertIdle(ref);
  const json = { id: ref.id, label: entry.label };
  const text = `On ${formatDateTime(entry.time)}, "${entry.sessionName}" was ${entry.label}. Redo takes that back. A file that has changed since is left alone.`;
  if (!(await confirm(flags, { text, json, question: 'Redo?' }))) return;
  const restored = await redoRewind(ref);
  await report(flags, { ...json, fork: restored.fork?.id ?? null, left: restored.left }, describeRedone(restored));
}
