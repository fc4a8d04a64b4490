import { UserError } from '../../base/errors';
import { formatBytes, formatDateTime, plural } from '../../base/text/format';
import { parseMoment, parseSize } from '../../base/text/quantity';
import { ellipsize } from '../../base/text/width';
import { pruneSessions } from '../../operations/delete';
import type { PruneCandidate, PrunePlan } from '../../sessions/prune';
import { type Skipped, selectSessions } from '../../sessions/prune';
import { shortId } from '../../store/home/layout';
import type { CommonFlags, Invocation } from '../invocation';
import { commandLineOperator, reportFailures } from '../operator';
import { confirm, report, table } from '../output';
import { restoreCommand } from './restore';

interface Flags {
  olderThan?: string;
  largerThan?: string;
  empty?: boolean;
}

const NAME_COLUMNS = 60;

const jsonOf = ({ flat, updatedAt, ...rest }: PruneCandidate) => ({
  ...rest,
  updatedAt: new Date(updatedAt).toISOString(),
});

const skipLines = (skipped: Skipped[]) =>
  skipped.map(({ id, name, reason }) => `Skipped ${shortId(id)} (${reason}): ${ellipsize(name, NAME_COLUMNS)}`);

async function review(plan: PrunePlan, flags: CommonFlags): Promise<boolean> {
  const json = { sessions: plan.sessions.map(jsonOf), skipped: plan.skipped.map(jsonOf) };
  const rows = plan.sessions.map(({ id, updatedAt, bytes, name }) => [
    shortId(id),
    formatDateTime(updatedAt),
    formatBytes(bytes),
    ellipsize(name, NAME_COLUMNS),
  ]);
  if (rows.length === 0) {
    const text = [...skipLines(plan.skipped), 'There is nothing to prune.'].join('\n');
    await report(flags, { dryRun: flags.dryRun, ...json }, text);
    return false;
  }
  const total = `${plural(rows.length, 'session')} with ${formatBytes(plan.bytes)} of logs would go to the trash.`;
  const text = [table(rows, [2]), ...skipLines(plan.skipped), total].join('\n');
  return confirm(flags, { text, json, question: 'Go ahead?' });
}

export async function prune(invocation: Invocation<Flags>): Promise<void> {
  const { environment, flags } = invocation;
  const { olderThan, largerThan, empty } = flags;
  if (olderThan === undefined && largerThan === undefined && !empty)
    throw new UserError('Say what to prune: --older-than 90d, --larger-than 50MB, --empty, or several of these.');
  const criteria = {
    before: olderThan === undefined ? undefined : parseMoment(olderThan, Date.now()),
    largerThan: largerThan === undefined ? undefined : parseSize(largerThan),
    empty,
  };
  const select = () => selectSessions(environment, criteria);
  const since = Date.now();
  const pruned = await pruneSessions(commandLineOperator(invocation), select, (plan) => review(plan, flags));
  if (!pruned) return;
  const { plan, deleted, skipped, failures } = pruned;
  const takeBack = restoreCommand(
    deleted.map(({ id }) => id),
    since,
    flags,
  );
  const outcome =
    deleted.length === 0
      ? 'Nothing was moved.'
      : `Moved ${plural(deleted.length, 'session')} to the trash. \`${takeBack}\` takes that back, and \`ctxdeck trash --empty\` frees the space.`;
  await report(
    flags,
    { sessions: deleted.map(jsonOf), skipped: [...plan.skipped, ...skipped].map(jsonOf) },
    [...skipLines(skipped), outcome].join('\n'),
  );
  reportFailures(failures);
}
