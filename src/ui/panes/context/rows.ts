import { formatTokens, plural } from '../../../base/text/format';
import type { Marked, Role } from '../../../base/text/roles';
import { type Advice, adviseOn } from '../../../compaction/advice';
import { type ContextUse, type HeavyItem, spaceOf, turnsUntil } from '../../../store/index/gauge';
import type { App } from '../../app';
import type { OpenSession } from '../../session/open-session';
import { type BoxContent, indented, listRows, type Size } from '../../text/box';
import type { Charts } from '../../text/painter';
import { fill, piece, type Row, rowOf, space, spread } from '../../text/row';
import { percent, shareRole } from '../../text/status';
import { wrap } from '../../text/wrap';

/** In the zoomed gauge: the gauge itself, the advice and the list's heading. */
export const GAUGE_HEAD_ROWS = 12;
const ADVICE_ROWS = 2;
const PERCENT_COLUMNS = 6;

const limitFor = (app: App, use: ContextUse) => app.limitFor(use)?.tokens;

/** The gauge in a few words, for when its pane is out of sight. */
export function gaugeSummary(app: App, { index }: OpenSession): Row {
  const { use, files = [] } = index;
  if (!use) return [];
  const limit = limitFor(app, use);
  const sizeOf = (tokens: number, isEstimated: boolean): Marked =>
    limit
      ? [percent(tokens / limit, isEstimated), shareRole(tokens / limit, app.settings)]
      : [`${isEstimated ? '~' : ''}${formatTokens(tokens)}`];
  const { draftTokens } = app.prompting;
  const withDraft: Marked[] = draftTokens > 0 ? [[' → ', 'muted'], sizeOf(use.used + draftTokens, true)] : [];
  return rowOf(['context ', 'muted'], sizeOf(use.used, use.estimated), ...withDraft, [
    ` · ${plural(files.length, 'file')}`,
    'muted',
  ]);
}

function barRow(app: App, use: ContextUse, limit: number, width: number, charts: Charts | undefined): Row {
  const columns = width - PERCENT_COLUMNS;
  const share = use.used / limit;
  const role = shareRole(share, app.settings);
  const cells =
    charts?.bar(
      [use.system + use.tools, use.messages, app.prompting.draftTokens].map((tokens) => tokens / limit),
      columns,
    ) ?? [];
  const { startAt, waitAt } = app.settings.compaction;
  const marks = [startAt, waitAt].map((level) => Math.min(columns - 1, Math.floor((columns * level) / 100)));
  const looks: [string, Role][] = [
    ['█', 'system'],
    ['█', role ?? 'messages'],
    ['▒', 'warning'],
  ];
  const bar = Array.from({ length: columns }, (_, x) => {
    const [glyph, own] = looks[cells[x] ?? -1] ?? ['░', 'border'];
    return marks.includes(x) ? piece('┃', x === marks[1] ? 'error' : 'warning') : piece(glyph, own);
  });
  return [...bar, piece(percent(share, use.estimated).padStart(PERCENT_COLUMNS), role ?? 'strong')];
}

/** The peak of each stretch, so that a long session keeps its compactions in the picture. */
function sampled(levels: readonly number[], count: number): number[] {
  if (levels.length <= count) return [...levels];
  const stride = levels.length / count;
  const probes = Math.min(16, Math.ceil(stride));
  return Array.from({ length: count }, (_, at) =>
    Math.max(
      ...Array.from({ length: probes }, (_unused, probe) => levels[Math.floor((at + probe / probes) * stride)] ?? 0),
    ),
  );
}

function outlookOf(app: App, { index }: OpenSession, use: ContextUse, limit: number | undefined): Marked {
  const { compaction, draftTokens } = app.prompting;
  if (compaction) return [`Compacting: ${compaction}`, 'warning'];
  if (!limit) return ['Limit unknown: see the settings', 'muted'];
  if (draftTokens > 0)
    return [
      `With this prompt: ${percent((use.used + draftTokens) / limit, true)}`,
      shareRole((use.used + draftTokens) / limit, app.settings) ?? 'warning',
    ];
  const turns = turnsUntil((limit * app.settings.compaction.startAt) / 100, use.used, index.view?.recentTurns ?? []);
  if (turns === 0) return ['Compaction is due', 'warning'];
  return [turns === undefined ? '' : `Compacts in ~${plural(turns, 'turn')}`, 'muted'];
}

function gaugeRows(app: App, session: OpenSession, use: ContextUse, width: number, charts: Charts | undefined): Row[] {
  const limit = limitFor(app, use);
  const room = limit ? spaceOf(use.used, limit) : undefined;
  const figure = (tokens: number | undefined, isEstimated = use.estimated) =>
    tokens === undefined ? 'unknown' : (isEstimated ? '~' : '') + formatTokens(tokens);
  const line = (swatch: Marked, label: string, value: string) =>
    spread(rowOf(swatch, [` ${label}`]), rowOf([value]), width);
  const levels = [...sampled(session.index.view?.levels ?? [], width - 1), use.used];
  return [
    limit ? barRow(app, use, limit, width, charts) : rowOf([`${figure(use.used)} tokens`, 'strong']),
    line(['■', 'system'], 'System/Tools', figure(use.system + use.tools)),
    line(['■', 'messages'], 'Messages', figure(use.messages)),
    line(['□', 'muted'], 'Free Space', figure(room?.free)),
    line(['□', 'error'], 'Buffer', figure(room?.buffer, false)),
    [],
    rowOf([charts?.sparkline(levels, Math.max(limit ?? 1, ...levels)) ?? '', 'messages']),
    rowOf(outlookOf(app, session, use, limit)),
  ];
}

const ADVICE: Record<Advice['action'], Marked> = {
  continue: ['Go on. ', 'ok'],
  compact: ['Compact (c). ', 'warning'],
  handoff: ['Hand off (/handoff). ', 'warning'],
};

function adviceText(
  { settings }: App,
  { index: { view, heaviest } }: OpenSession,
  use: ContextUse,
  limit: number | undefined,
): Marked[] {
  const { startAt } = settings.compaction;
  const turnsLeft = limit && turnsUntil((limit * startAt) / 100, use.used, view?.recentTurns ?? []);
  const { action, reason } = adviseOn({
    used: use.used,
    limit,
    overhead: use.system + use.tools,
    startAt,
    compactions: view?.facts.compactions ?? 0,
    turnsLeft,
    heaviest: heaviest?.[0],
  });
  return [ADVICE[action], [reason]];
}

const heavyRow = (largest: number) => (item: HeavyItem, width: number) => {
  const bar = Math.max(1, Math.round((8 * item.tokens) / largest));
  const left = [
    piece(`~${formatTokens(item.tokens)} `.padStart(9)),
    fill('▪', bar, 'messages'),
    space(9 - bar),
    ...rowOf([item.kind.padEnd(8), 'muted'], [item.label]),
  ];
  return spread(left, rowOf([`turn ${item.turn}`, 'muted']), width);
};

export function gaugeBox(app: App, size: Size, charts: Charts | undefined, isZoomed: boolean): BoxContent {
  const { session } = app;
  const use = session?.index.use;
  const title = rowOf(['Context', 'title'], [use?.model ? ` · ${use.model.replace(/^claude-/, '')}` : '', 'muted']);
  if (!session || !use)
    return { title, rows: session && !session.failure ? indented([rowOf(['Counting…', 'muted'])]) : [] };
  const limit = limitFor(app, use);
  const rows = indented(gaugeRows(app, session, use, Math.min(size.width - 2, 80), charts));
  const note = rowOf([
    `${use.estimated ? '~' : ''}${formatTokens(use.used)} of ${limit ? formatTokens(limit) : '?'}`,
    'muted',
  ]);
  if (!isZoomed) return { title, rows, note };
  const { heaviest } = session.index;
  const advice = wrap(adviceText(app, session, use, limit), size.width - 2);
  const list = listRows(
    heaviest ?? [],
    session.heaviestPosition,
    { ...size, height: size.height - GAUGE_HEAD_ROWS },
    true,
    heavyRow(heaviest?.[0]?.tokens || 1),
  );
  const head = [
    ...Array.from({ length: ADVICE_ROWS }, (_, at) => advice[at] ?? []),
    [],
    rowOf([heaviest ? 'Heaviest in the window' : 'Counting…', 'heading']),
  ];
  return { title, note, rows: [...rows, ...indented(head), ...list] };
}
