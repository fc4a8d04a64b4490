import { formatBytes } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { forkSession } from '../../operations/fork';
import { resolveSession } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import { findCheckpoint, readCheckpoints } from '../../store/home/checkpoints';
import type { SessionRef } from '../../store/home/layout';
import { shortId } from '../../store/home/layout';
import { replacedUpTo } from '../../store/home/light-copy';
import { withLog } from '../../store/home/log';
import type { CommonFlags, Invocation } from '../invocation';
import { commandLineOperator } from '../operator';
import { confirm, report } from '../output';

export function reportNewSession(flags: CommonFlags, made: SessionRef, json: object): Promise<void> {
  const { name, bytes } = summarize(made);
  return report(
    flags,
    { id: made.id, name, bytes, ...json },
    `Made "${name}" (${formatBytes(bytes)}): ${made.id}\nOpen it with \`ctxdeck --resume=${shortId(made.id)}\` or \`copilot --resume=${made.id}\`.`,
  );
}

const LIGHT = {
  compacted: ' Of the history that its last compaction replaced, only the prompts and summaries are copied.',
  never: ' It has never been compacted, so --light has nothing to leave out.',
};

export async function fork(invocation: Invocation<{ name?: string; light?: boolean }>): Promise<void> {
  const { environment, args, flags } = invocation;
  const [session, given] = args;
  const ref = await resolveSession(environment, session as string);
  const checkpoint = given === undefined ? undefined : findCheckpoint(readCheckpoints(ref), given);
  const from = checkpoint ? `, as it was at checkpoint ${checkpoint.number} (${oneLine(checkpoint.title)}),` : '';
  const json = { forkedFrom: ref.id, checkpoint: checkpoint?.number ?? null, light: Boolean(flags.light) };
  const light = flags.light
    ? LIGHT[withLog(ref.log, (log) => replacedUpTo(log)) === undefined ? 'never' : 'compacted']
    : '';
  const text = `"${summarize(ref).name}"${from} will be copied into a new session.${light} The files in its working folder are not copied.`;
  const made = await forkSession(commandLineOperator(invocation), ref, {
    name: flags.name,
    checkpoint: checkpoint?.number,
    isLight: flags.light,
    review: () => confirm(flags, { text, json, question: 'Fork it?' }),
  });
  if (made) await reportNewSession(flags, made, json);
}
