import { formatBytes } from '../../base/text/format';
import { chooseName, deleteSession, renameSession } from '../../sessions/housekeeping';
import { resolveSession } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import { assertSoleWriter } from '../../store/home/hold';
import { confirm, report, table } from '../output';
import type { Invocation } from '../subcommands';

export async function rename({ environment, args: [session, ...words], flags }: Invocation): Promise<void> {
  const ref = await resolveSession(environment, session as string);
  assertSoleWriter(ref);
  const json = { id: ref.id, previousName: summarize(ref).name, name: chooseName(ref, words.join(' ')) };
  if (
    !(await confirm(flags, { text: `Rename "${json.previousName}" to "${json.name}".`, json, question: 'Rename it?' }))
  )
    return;
  await renameSession(ref, json.name);
  await report(flags, json, `Renamed. \`ctxdeck restore ${ref.id}\` takes it back.`);
}

export async function remove({ environment, args, flags }: Invocation): Promise<void> {
  const found = await Promise.all(args.map((given) => resolveSession(environment, given)));
  const refs = [...new Map(found.map((ref) => [ref.id, ref])).values()];
  for (const ref of refs) assertSoleWriter(ref);
  const sessions = refs.map((ref) => summarize(ref)).map(({ id, name, bytes }) => ({ id, name, bytes }));
  const text = `Move to the trash:\n${table(
    sessions.map(({ id, name, bytes }) => ['', id, formatBytes(bytes), name]),
    [2],
  )}`;
  if (!(await confirm(flags, { text, json: { sessions }, question: 'Go ahead?' }))) return;
  for (const ref of refs) await deleteSession(environment, ref);
  await report(
    flags,
    { sessions },
    `Moved to the trash. \`ctxdeck restore ${refs.length === 1 ? refs[0]?.id : 'SESSION'}\` brings it back.`,
  );
}
