import { UserError } from '../../base/errors';
import { formatBytes, formatDateTime, plural } from '../../base/text/format';
import { parseMoment, parseSize } from '../../base/text/quantity';
import { ellipsize } from '../../base/text/width';
import { applyPrune } from '../../sessions/prune';
import type { PruneCandidate } from '../../sessions/prune-plan';
import { type Skipped, selectSessions } from '../../sessions/prune-plan';
import { confirm, report, table } from '../output';
import type { Invocation } from '../subcommands';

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
  skipped.map(({ id, name, reason }) => `Skipped ${id.slice(0, 8)} (${reason}): ${ellipsize(name, NAME_COLUMNS)}`);

export async function prune({ environment, flags }: Invocation<Flags>): Promise<void> {
  const { olderThan, largerThan, empty } = flags;
  if (olderThan === undefined && largerThan === undefined && !empty)
    throw new UserError('Say what to prune: --older-than 90d, --larger-than 50MB, --empty, or several of these.');
  const plan = selectSessions(environment, {
    before: olderThan === undefined ? undefined : parseMoment(olderThan, Date.now()),
    largerThan: largerThan === undefined ? undefined : parseSize(largerThan),
    empty,
  });
  const json = { sessions: plan.sessions.map(jsonOf), skipped: plan.skipped.map(jsonOf) };
  if (plan.sessions.length === 0)
    return report(
      flags,
      { dryRun: flags.dryRun, ...json },
      [...skipLines(plan.skipped), 'There is nothing to prune.'].join('\n'),
    );
  const rows = plan.sessions.map(({ id, updatedAt, bytes, name }) => [
    id.slice(0, 8),
    formatDateTime(updatedAt),
    formatBytes(bytes),
    ellipsize(name, NAME_COLUMNS),
  ]);
  const total = `${plural(rows.length, 'session')} with ${formatBytes(plan.bytes)} of logs would go to the trash.`;
  const text = [table(rows, [2]), ...skipLines(plan.skipped), total].join('\n');
  if (!(await confirm(flags, { text, json, question: 'Go ahead?' }))) return;
  const { deleted, skipped } = await applyPrune(environment, plan);
  const outcome = `Moved ${plural(deleted.length, 'session')} to the trash. \`ctxdeck restore SESSION\` brings one back, and \`ctxdeck trash --empty\` frees the space.`;
  await report(
    flags,
    { sessions: deleted.map(jsonOf), skipped: [...plan.skipped, ...skipped].map(jsonOf) },
    [...skipLines(skipped), outcome].join('\n'),
  );
}
