import { oneLine } from '../../base/text/inert';
import { forkSession } from '../../operations/fork';
import { resolveSession } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import { findCheckpoint, readCheckpoints } from '../../store/home/checkpoints';
import type { SessionRef } from '../../store/home/layout';
import { shortId } from '../../store/home/layout';
import type { CommonFlags, Invocation } from '../invocation';
import { commandLineOperator } from '../operator';
import { confirm, report } from '../output';

export function reportNewSession(flags: CommonFlags, made: SessionRef, json: object): Promise<void> {
  const { name } = summarize(made);
  return report(
    flags,
    { id: made.id, name, ...json },
    `Made "${name}": ${made.id}\nOpen it with \`ctxdeck --resume=${shortId(made.id)}\` or \`copilot --resume=${made.id}\`.`,
  );
}

export async function fork(invocation: Invocation<{ name?: string }>): Promise<void> {
  const { environment, args, flags } = invocation;
  const [session, given] = args;
  const ref = await resolveSession(environment, session as string);
  const checkpoint = given === undefined ? undefined : findCheckpoint(readCheckpoints(ref), given);
  const from = checkpoint ? `, as it was at checkpoint ${checkpoint.number} (${oneLine(checkpoint.title)}),` : '';
  const json = { forkedFrom: ref.id, checkpoint: checkpoint?.number ?? null };
  const text = `"${summarize(ref).name}"${from} will be copied into a new session. The files in its working folder are not copied.`;
  const made = await forkSession(commandLineOperator(invocation), ref, {
    name: flags.name,
    checkpoint: checkpoint?.number,
    review: () => confirm(flags, { text, json, question: 'Fork it?' }),
  });
  if (made) await reportNewSession(flags, made, json);
}
