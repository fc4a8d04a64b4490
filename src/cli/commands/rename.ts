import { chooseName } from '../../sessions/names';
import { renameSession } from '../../sessions/rename';
import { resolveSession, takenNotice } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import { assertSoleWriter } from '../../store/home/hold';
import type { Invocation } from '../invocation';
import { confirm, report, warn } from '../output';

export async function rename({ environment, args: [session, ...words], flags }: Invocation): Promise<void> {
  const ref = await resolveSession(environment, session as string);
  assertSoleWriter(ref);
  const json = {
    id: ref.id,
    previousName: summarize(ref).name,
    name: await chooseName(environment, ref, words.join(' ')),
  };
  const taken = await takenNotice(environment, json.name, ref.id);
  if (taken) warn(taken);
  if (
    !(await confirm(flags, { text: `Rename "${json.previousName}" to "${json.name}".`, json, question: 'Rename it?' }))
  )
    return;
  await renameSession(ref, json.name);
  await report(flags, json, `Renamed. \`ctxdeck restore ${ref.id}\` takes it back.`);
}
