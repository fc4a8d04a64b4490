import { oneLine } from '../../base/text/inert';
import { forkFromCheckpoint, forkWhole } from '../../compaction/new-sessions';
import { chooseName } from '../../sessions/housekeeping';
import { resolveSession } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import { findCheckpoint, readCheckpoints } from '../../store/home/checkpoints';
import type { SessionRef } from '../../store/home/layout';
import { confirm, report } from '../output';
import type { CommonFlags, Invocation } from '../subcommands';

export function reportNewSession(flags: CommonFlags, made: SessionRef, json: object): Promise<void> {
  const { name } = summarize(made);
  return report(
    flags,
    { id: made.id, name, ...json },
    `Made "${name}": ${made.id}\nOpen it with \`ctxdeck --resume=${made.id.slice(0, 8)}\` or \`copilot --resume=${made.id}\`.`,
  );
}

export async function fork({
  environment,
  args: [session, given],
  flags,
}: Invocation<{ name?: string }>): Promise<void> {
  const ref = await resolveSession(environment, session as string);
  const name = flags.name === undefined ? undefined : chooseName(ref, flags.name);
  const checkpoint = given === undefined ? undefined : findCheckpoint(readCheckpoints(ref), given);
  const from = checkpoint ? `, as it was at checkpoint ${checkpoint.number} (${oneLine(checkpoint.title)}),` : '';
  const json = { forkedFrom: ref.id, checkpoint: checkpoint?.number ?? null };
  const text = `"${summarize(ref).name}"${from} will be copied into a new session. The files in its working folder are not copied.`;
  if (!(await confirm(flags, { text, json, question: 'Fork it?' }))) return;
  const made = await (checkpoint ? forkFromCheckpoint(ref, checkpoint.number, name) : forkWhole(ref, name));
  await reportNewSession(flags, made, json);
}
