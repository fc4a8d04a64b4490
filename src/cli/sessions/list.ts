import { placeOf } from '../../agent/place';
import { shareOf } from '../../app/picker/alerts';
import { isEmptySession } from '../../app/picker/listing';
import { type Sort, sortSessions } from '../../app/picker/order';
import { loadSettings } from '../../settings/settings';
import { readCatalog } from '../../store/catalog';
import { sessionsDir } from '../../store/layout';
import { type SessionSummary, statusOf } from '../../store/summary';
import { formatAge, formatBytes, plural } from '../../text/format';
import { oneLine } from '../../text/inert';
import { ellipsize } from '../../text/width';
import { placeText } from '../../view/picker';
import { percent } from '../../view/status';
import { isIn } from '../../workspace/same-folder';
import { print, printJson, table } from '../output';
import type { Invocation } from '../subcommand';

const NAME_COLUMNS = 48;
const PLACE_COLUMNS = 40;

const jsonOf = (summary: SessionSummary) => ({
  id: summary.id,
  name: summary.name,
  cwd: summary.cwd || null,
  repository: summary.repository ?? null,
  branch: summary.branch ?? null,
  status: statusOf(summary),
  createdAt: new Date(summary.createdAt).toISOString(),
  updatedAt: new Date(summary.updatedAt).toISOString(),
  bytes: summary.bytes,
  hasPrompt: summary.hasPrompt,
  trouble: summary.trouble ?? null,
});

export async function list({
  environment,
  args,
  flags,
}: Invocation<{ sort?: Sort; here?: boolean; all?: boolean }>): Promise<void> {
  const query = args.join(' ').trim();
  const all = readCatalog(environment).filter((summary) => !flags.here || isIn(summary, environment.cwd));
  const matches = query ? (await import('../../app/picker/fuzzy')).matchSessions(all, query) : undefined;
  const here = { folder: environment.cwd, branch: placeOf(environment.cwd).branch };
  const sessions = sortSessions(
    matches ? all.filter(({ id }) => matches.has(id)) : all,
    flags.sort ?? 'relevance',
    here,
    matches,
  );
  if (flags.json) return printJson(sessions.map(jsonOf));
  if (sessions.length === 0)
    return print(
      query || flags.here ? 'No session matches.' : `There are no sessions in ${sessionsDir(environment.home)}.`,
    );

  const settings = await loadSettings(environment);
  const now = Date.now();
  const shown = sessions.filter((summary) => flags.all || query || !isEmptySession(summary));
  const rows = shown.map((summary) => {
    const share = shareOf(summary, settings);
    return [
      summary.id.slice(0, 8),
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
  if (shown.length < sessions.length)
    await print(`${plural(sessions.length - shown.length, 'session')} with no prompt. --all lists them.`);
}
