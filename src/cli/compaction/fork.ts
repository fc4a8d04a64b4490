import { forkFromCheckpoint, forkWhole } from '../../compaction/branch';
import { findCheckpoint, readCheckpoints } from '../../store/checkpoints';
import { chooseName } from '../../store/housekeeping';
import type { SessionRef } from '../../store/layout';
import { resolveSession } from '../../store/resolve';
import { summarize } from '../../store/summarize';
import { oneLine } from '../../text/inert';
import { confirm, report } from '../output';
import type { CommonFlags, Invocation } from '../subcommand';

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
