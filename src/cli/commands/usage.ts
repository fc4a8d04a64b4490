import { setImmediate as nextTurnOfLoop } from 'node:timers/promises';
import type { Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import { plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { parseMoment } from '../../base/text/quantity';
import { ellipsize } from '../../base/text/width';
import { shortId } from '../../store/home/layout';
import { entriesOf } from '../../store/journal/entries';
import { PARTIAL_NOTE, tallyJson, USAGE_COLUMNS } from '../../usage/format';
import type { Grouping, Tally, UsageRow } from '../../usage/report';
import { byCost, rowsBy, sessionsSince, totalOf, turnRows } from '../../usage/report';
import { UsageTable } from '../../usage/table';
import type { Invocation } from '../invocation';
import { withProgress } from '../operator';
import { print, printJson, table, warn } from '../output';

interface Flags {
  by?: Grouping;
  since?: string;
}

const TITLES: Record<Grouping, string> = {
  day: 'Day',
  month: 'Month',
  session: 'Session',
  model: 'Model',
  repo: 'Repository',
  turn: 'Turn',
};
/** Without `--by`, each table has this many rows: the last days, and the dearest of all else. */
const OVERVIEW_ROWS = 10;
const LABEL_COLUMNS = 56;
const SAVE_EVERY_MS = 5000;

async function bringUpToDate(usage: UsageTable): Promise<void> {
  const stale = await usage.survey();
  if (stale.length > 0)
    await withProgress('Counting', async ({ report }) => {
      let savedAt = Date.now();
      for (const [done, { id }] of stale.entries()) {
        if (done % 20 === 0) report(`${done} of ${plural(stale.length, 'session')}`);
        await usage.count(id);
        // Progress is drawn by a timer.
        await nextTurnOfLoop();
        if (Date.now() - savedAt < SAVE_EVERY_MS) continue;
        usage.save(false);
        savedAt = Date.now();
      }
      await usage.settle();
    });
  usage.save();
  for (const [id, reason] of usage.faults) warn(id ? `Session ${id} was not counted: ${reason}` : reason);
}

/** One that is in the trash, or only in Copilot's database, still has its spend. */
async function sessionNamed(environment: Environment, usage: UsageTable, given: string): Promise<string> {
  const { findSession, pickSession, resolveSession } = await import('../../store/catalog/resolve');
  const gone = () =>
    usage.sessions().map(({ id }) => ({ id, name: entriesOf(environment.home, id).at(-1)?.sessionName ?? id }));
  return (
    (await findSession(environment, given)) ??
    pickSession(gone(), given) ??
    (await resolveSession(environment, given))
  ).id;
}

/** What a row's key stands for: a session's name, or a turn's prompt. */
async function namerOf(
  environment: Environment,
  spent: UsageTable,
  by: Grouping,
  id: string | undefined,
  count: number,
): Promise<(key: string) => string | undefined> {
  if (by === 'session') {
    const [{ nameOfSpender }, { readCatalog }] = await Promise.all([
      import('../../usage/names'),
      import('../../store/catalog/catalog'),
    ]);
    const known = new Map(
      count > OVERVIEW_ROWS ? readCatalog(environment).map((summary) => [summary.id, summary]) : [],
    );
    return (key) => nameOfSpender(environment.home, key, known.get(key));
  }
  const turns = by === 'turn' && id ? await spent.turnsOf(id) : [];
  return (key) => turns[Number(key) - 1]?.excerpt;
}

export async function usage(invocation: Invocation<Flags>): Promise<void> {
  const { environment, args, flags } = invocation;
  const since = flags.since === undefined ? undefined : parseMoment(flags.since, Date.now());
  if (flags.by === 'turn' && args[0] === undefined)
    throw new UserError('--by turn needs a session, as in: ctxdeck usage SESSION --by turn');
  const spent = new UsageTable(environment);
  await bringUpToDate(spent);
  const id = args[0] === undefined ? undefined : await sessionNamed(environment, spent, args[0]);
  const sessions = await sessionsSince(spent, since, id);
  const total = totalOf(sessions);
  const rowsOf = async (by: Grouping): Promise<UsageRow[]> =>
    by === 'turn'
      ? turnRows(await spent.spendsOf(id as string, ({ time }) => time >= (since ?? 0)))
      : rowsBy(by, sessions);

  if (flags.json) {
    const rows = await rowsOf(flags.by ?? 'day');
    const nameOf = await namerOf(environment, spent, flags.by ?? 'day', id, rows.length);
    return printJson({
      total: tallyJson(total),
      rows: rows.map((row) => ({ key: row.key, name: nameOf(row.key), ...tallyJson(row) })),
    });
  }
  if (sessions.every(({ days }) => days.length === 0))
    return print(`No model call is on record${since === undefined ? '' : ' since then'}.`);
  const cellsOf = (label: string, tally: Tally) => [
    ellipsize(oneLine(label), LABEL_COLUMNS),
    ...USAGE_COLUMNS.map(({ cell }) => cell(tally)),
  ];
  const lines: string[][] = [];
  const overview: Grouping[] = id ? ['day', 'model', 'turn'] : ['day', 'model', 'repo', 'session'];
  for (const by of flags.by ? [flags.by] : overview) {
    const all = await rowsOf(by);
    const rows = flags.by ? all : by === 'day' ? all.slice(-OVERVIEW_ROWS) : all.sort(byCost).slice(0, OVERVIEW_ROWS);
    const nameOf = await namerOf(environment, spent, by, id, rows.length);
    const title =
      TITLES[by] + (rows.length < all.length ? ` (${rows.length} of ${all.length}; --by ${by} has all)` : '');
    lines.push([title, ...USAGE_COLUMNS.map((column) => column.title)]);
    for (const row of rows)
      lines.push(cellsOf(`${by === 'session' ? shortId(row.key) : row.key} ${nameOf(row.key) ?? ''}`, row));
    lines.push([]);
  }
  const text = table([...lines, cellsOf('Total', total)], [1, 2, 3, 4, 5, 6]);
  await print(/[≥–]/.test(text) ? `${text}\n\n${PARTIAL_NOTE}` : text);
}
