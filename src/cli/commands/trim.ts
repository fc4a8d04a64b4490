import { UserError } from '../../base/errors';
import { programOf } from '../../base/processes';
import { plural } from '../../base/text/format';
import { trimSession } from '../../operations/trim';
import type { TrimPlan } from '../../repair/trim/plan';
import { describeTrim, NOTHING_TO_TRIM, trimmedByTool, WHAT_STAYS } from '../../repair/trim/preview';
import { resolveSession } from '../../store/catalog/resolve';
import { otherHolderOf } from '../../store/home/hold';
import { type SessionRef, shortId } from '../../store/home/layout';
import type { CommonFlags, Invocation } from '../invocation';
import { commandLineOperator } from '../operator';
import { confirm, report, table, warn } from '../output';

const jsonOf = ({ before, after, cleared }: TrimPlan) => ({
  before,
  after,
  cleared: cleared.map(({ turn, tool, label, tokens }) => ({ turn, tool, label, tokens })),
});

const textOf = (plan: TrimPlan) =>
  `${table(trimmedByTool(plan), [1, 2])}\n\n${WHAT_STAYS}\n\nClearing ${plural(plan.cleared.length, 'result')}: ${describeTrim(plan)}.`;

/** A running Copilot never rereads its log. Only the user can choose a fork instead, so `--yes` does not. */
function offersFork(ref: SessionRef, flags: CommonFlags): boolean {
  const pid = otherHolderOf(ref);
  if (pid === undefined) return false;
  const inUse = `Session ${shortId(ref.id)} is in use by ${programOf(pid) ?? 'process'} ${pid}, which would not see a trim. Close it there, or give --fork to trim a fork.`;
  if (flags.yes && !flags.dryRun) throw new UserError(inUse);
  warn(inUse);
  return true;
}

export async function trim(invocation: Invocation<{ fork?: boolean }>): Promise<void> {
  const { environment, args, flags } = invocation;
  const source = await resolveSession(environment, args[0] as string);
  const done = await trimSession(commandLineOperator(invocation), source, { kind: 'old' }, async (plan) => {
    const inFork = flags.fork || offersFork(source, flags);
    const question = inFork ? 'Trim a fork?' : 'Trim?';
    if (!(await confirm(flags, { text: textOf(plan), json: { id: source.id, ...jsonOf(plan) }, question })))
      return undefined;
    return inFork ? 'fork' : 'accept';
  });
  if (!done) return;
  const { ref, plan } = done;
  const isFork = ref.id !== source.id;
  await report(
    flags,
    { ...(flags.dryRun && { dryRun: true }), id: ref.id, forkedFrom: isFork ? source.id : null, ...jsonOf(plan) },
    plan.cleared.length === 0
      ? NOTHING_TO_TRIM
      : `Trimmed${isFork ? ` the fork ${ref.id}` : ''}. \`ctxdeck restore ${shortId(ref.id)}\` takes it back.`,
  );
}
