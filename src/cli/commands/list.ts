import { loadSettings } from '../../base/settings/settings';
import { formatAge, formatBytes, plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { parseLimit } from '../../base/text/quantity';
import { ellipsize } from '../../base/text/width';
import { providerOf } from '../../model/provider';
import { type Sort, sortSessions } from '../../sessions/order';
import { readIndexedCatalog } from '../../store/catalog/indexer';
import { type SessionSummary, shareOf, statusOf } from '../../store/catalog/summary';
import { sessionsDir, shortId } from '../../store/home/layout';
import type { LimitSources } from '../../store/index/models';
import { limitOf, withStoreLimit } from '../../store/index/models';
import { storeLimits } from '../../store/index/store-limits';
import { isEmptySession } from '../../ui/panes/sessions/listing';
import { percent, placeText } from '../../ui/text/status';
import { placeOf } from '../../workspace/place';
import { isIn } from '../../workspace/same-folder';
import type { Invocation } from '../invocation';
import { print, printJson, table } from '../output';

const NAME_COLUMNS = 48;
const PLACE_COLUMNS = 40;

const jsonOf = (summary: SessionSummary, sources: LimitSources) => ({
  id: summary.id,
  name: summary.name,
  cwd: summary.cwd || null,
  repository: summary.repository ?? null,
  branch: summary.branch ?? null,
  status: statusOf(summary),
  question: statusOf(summary) === 'waiting' ? (summary.step?.text ?? null) : null,
  createdAt: new Date(summary.createdAt).toISOString(),
  updatedAt: new Date(summary.updatedAt).toISOString(),
  bytes: summary.bytes,
  hasPrompt: summary.hasPrompt,
  trouble: summary.trouble ?? null,
  context: {
    used: summary.tokens ?? (summary.hasPrompt ? null : 0),
    limit: limitOf(summary, sources)?.tokens ?? null,
    estimated: summary.hasPrompt && summary.isEstimated,
  },
});

export async function list({
  environment,
  args,
  flags,
}: Invocation<{ sort?: Sort; here?: boolean; all?: boolean; limit?: string }>): Promise<void> {
  const limit = parseLimit(flags.limit);
  const query = args.join(' ').trim();
  const catalog = await readIndexedCatalog(environment);
  const recorded = storeLimits(environment, false);
  const all = catalog
    .filter((summary) => !flags.here || isIn(summary, environment.cwd))
    .map((it) => withStoreLimit(it, recorded));
  const matches = query ? (await import('../../sessions/fuzzy')).matchSessions(all, query) : undefined;
  const here = { folder: environment.cwd, branch: placeOf(environment.cwd).branch };
  const sessions = sortSessions(
    matches ? all.filter(({ id }) => matches.has(id)) : all,
    flags.sort ?? 'relevance',
    here,
    { scores: matches },
  );
  const sources = { limits: (await loadSettings(environment)).limits, provider: providerOf(environment) };
  if (flags.json) return printJson(sessions.slice(0, limit).map((summary) => jsonOf(summary, sources)));
  if (sessions.length === 0)
    return print(
      query || flags.here ? 'No session matches.' : `There are no sessions in ${sessionsDir(environment.home)}.`,
    );

  const now = Date.now();
  const shown = sessions.filter((summary) => flags.all || query || !isEmptySession(summary));
  const rows = shown.slice(0, limit).map((summary) => {
    const share = shareOf(summary, sources);
    return [
      shortId(summary.id),
      formatAge(summary.updatedAt, now),
      statusOf(summary),
      share === undefined ? '' : percent(share, summary.isEstimated),
      formatBytes(summary.bytes),
      ellipsize((summary.trouble ? '! ' : '') + summary.name, NAME_COLUMNS),
      ellipsize(oneLine(placeText(summary, false)), PLACE_COLUMNS),
    ];
  });
  if (rows.length > 0)
    await print(table([['ID', 'USED', 'STATUS', 'CONTEXT', 'SIZE', 'NAME', 'WHERE'], ...rows], [1, 3, 4]));
  if (shown.length < sessions.length && rows.length < limit)
    await print(`${plural(sessions.length - shown.length, 'session')} with no prompt. --all lists them.`);
}
