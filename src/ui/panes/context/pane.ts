import type { Settings } from '../../../base/settings/settings';
import { formatTokens } from '../../../base/text/format';
import type { ContextUse, HeavyItem } from '../../../store/index/gauge';
import type { Command } from '../../commands/command';
import type { Focus } from '../../focus';
import type { FramedBox } from '../../screen/boxes';
import type { Size } from '../../screen/screen';
import { type OpenSession, perSession } from '../../session/open-session';
import type { Viewer } from '../../session/viewer';
import type { Shell } from '../../shell';
import { indented, listRows } from '../../text/list-rows';
import type { Row } from '../../text/row';
import { fill, piece, rowOf, space, spread, truncate, widthOf } from '../../text/row';
import { ListPosition } from '../../text/scroll';
import { percent, shareRole } from '../../text/status';
import { wrap } from '../../text/wrap';
import type { Pane } from '../pane';
import { listControls } from '../pane';
import type { Area, BarPart, ContextGauge, Series, UseChart } from './charts';
import type { GaugeNeeds } from './figures';
import { adviceOf, legendRows, limitFor, outlookOf, tokensText } from './figures';

interface Needs extends GaugeNeeds {
  viewer: Viewer;
  focus: Focus;
  shell: Shell;
}

/** The bar, its scale, the legend and the outlook. */
const GAUGE_ROWS = 7;
const CHART_ROWS = 4;
/** Zoomed and at least this wide, the chart is beside the gauge. */
const WIDE = 70;
const GAUGE_COLUMNS = 34;
const PERCENT_COLUMNS = 6;
const ADVICE_ROWS = 2;

const heaviestOf = perSession((session) => ({
  position: new ListPosition(),
  /** The rows above the list. */
  headRows: 0,
  get items() {
    return session.index.heaviest ?? [];
  },
}));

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

/** Under the bar: where compaction starts, and where a turn waits for it. */
function scaleRow({ startAt, waitAt }: Settings['compaction'], columns: number): Row {
  const [start, wait] = [startAt, waitAt].map((level) => Math.floor((columns * level) / 100)) as [number, number];
  const first = [space(start - `${startAt}%`.length), piece(`${startAt}%╹`, 'warning')];
  return [...first, space(wait - widthOf(first)), piece(`╹${waitAt}%`, 'error')];
}

/** The context over the session: in percent with the line at which it is compacted, or in tokens if the limit is unknown. */
function historyOf({ settings }: Needs, { index }: OpenSession, use: ContextUse, limit: number | undefined) {
  const tokens = [...(index.view?.levels ?? []), use.messages].map((level) => level + use.used - use.messages);
  if (!limit) {
    const half = Math.max(1000, ...tokens) / 2;
    const unit = 10 ** Math.floor(Math.log10(half));
    return { series: [{ values: tokens, role: 'messages' as const }], step: Math.ceil(half / unit) * unit };
  }
  const series: Series[] = [
    { values: [settings.compaction.startAt], role: 'border' },
    { values: tokens.map((level) => Math.round((100 * level) / limit)), role: 'messages' },
  ];
  return { series, step: 50 };
}

function barOf({ settings, prompting }: Needs, use: ContextUse, limit: number): BarPart[] {
  return [
    { share: (use.system + use.tools) / limit, glyph: '█', role: 'system' },
    { share: use.messages / limit, glyph: '█', role: shareRole(use.used / limit, settings) ?? 'messages' },
    { share: prompting.draftTokens / limit, glyph: '▒', role: 'warning' },
    { share: 1, glyph: '░', role: 'border' },
  ];
}

/** The rows of the gauge, with the places of the bar and the chart left empty. */
function gaugeRows(needs: Needs, session: OpenSession, use: ContextUse, width: number, chartRows: number): Row[] {
  const limit = limitFor(needs, use);
  const columns = width - PERCENT_COLUMNS;
  const share = limit ? use.used / limit : 0;
  const figure = piece(
    percent(share, use.estimated).padStart(PERCENT_COLUMNS),
    shareRole(share, needs.settings) ?? 'strong',
  );
  return [
    limit ? [space(columns), figure] : rowOf([`${tokensText(use.used, use.estimated)} tokens`, 'strong']),
    limit ? scaleRow(needs.settings.compaction, columns) : [],
    ...legendRows(use, limit, width),
    ...Array.from({ length: chartRows }, () => []),
    truncate(rowOf(outlookOf(needs, session, use)), width),
  ];
}

function heaviestRows(needs: Needs, session: OpenSession, use: ContextUse, size: Size, above: number): Row[] {
  const list = heaviestOf(session);
  const advice = wrap(adviceOf(needs, session, use), size.width - 2);
  const heading = rowOf([session.index.heaviest ? 'Heaviest in the window' : 'Counting…', 'heading']);
  const head = indented([...Array.from({ length: ADVICE_ROWS }, (_, at) => advice[at] ?? []), [], heading]);
  list.headRows = above + head.length;
  const room = { ...size, height: Math.max(1, size.height - list.headRows) };
  list.position.reveal(list.items.length, room.height);
  return [...head, ...listRows(list.items, list.position, room, true, heavyRow(list.items[0]?.tokens || 1))];
}

function keysOf({ viewer, focus }: Needs): Command[] {
  const goToItem = () => {
    const { items, position } = heaviestOf(viewer.current);
    const item = items[position.index];
    if (!item) return;
    viewer.current.conversation.jumpTo(item.offset);
    focus.moveTo('conversation', false);
  };
  return [
    {
      scope: 'context',
      keys: ['enter'],
      label: 'go to it',
      description: 'When zoomed: go to the selected item',
      when: () => focus.isZoomed,
      run: goToItem,
    },
    {
      scope: 'context',
      keys: ['enter'],
      slash: 'context',
      label: 'heaviest items',
      description: 'List the heaviest items in the window, with advice',
      disabled: viewer.needsSession,
      run: () => focus.moveTo('context', true),
    },
  ];
}

export function contextPane(needs: Needs): Pane {
  const { viewer, focus } = needs;
  const isZoomed = () => focus.pane === 'context' && focus.isZoomed;
  let widgets: { gauge: ContextGauge; chart: UseChart } | undefined;
  let isLoading = false;

  /** They load while the index does. */
  async function loadWidgets(box: FramedBox): Promise<void> {
    isLoading = true;
    const { ContextGauge, UseChart } = await import('./charts');
    widgets = { gauge: new ContextGauge(box), chart: new UseChart(box) };
    needs.shell.requestPaint();
  }

  function draw(box: FramedBox): void {
    if (!isLoading) loadWidgets(box).catch(needs.status.fail);
    const { session } = viewer;
    const use = session?.index.use;
    const title = rowOf(['Context', 'title'], [use?.model ? ` · ${use.model.replace(/^claude-/, '')}` : '', 'muted']);
    widgets?.gauge.hide();
    widgets?.chart.hide();
    if (!session || !use || !widgets) {
      box.show({ title, rows: session && !session.failure ? indented([rowOf(['Counting…', 'muted'])]) : [] });
      return;
    }
    const { gauge, chart } = widgets;
    const size = box.inside;
    const limit = limitFor(needs, use);
    const isBeside = size.width >= WIDE;
    const width = isBeside ? GAUGE_COLUMNS : size.width - 2;
    const chartRows = isBeside || isZoomed() || size.height < GAUGE_ROWS + CHART_ROWS ? 0 : CHART_ROWS;
    const rows = indented(gaugeRows(needs, session, use, width, chartRows));
    const area: Area = isBeside
      ? { left: width + 4, top: 0, width: size.width - width - 5, height: GAUGE_ROWS }
      : { left: 1, top: GAUGE_ROWS - 1, width, height: chartRows };
    if (limit) gauge.show({ left: 0, top: 0, width: 1 + width - PERCENT_COLUMNS, height: 1 }, barOf(needs, use, limit));
    if (area.height > 0) chart.show(area, historyOf(needs, session, use, limit));
    box.show({
      title,
      rows: isZoomed() ? [...rows, ...heaviestRows(needs, session, use, size, rows.length)] : rows,
      note: rowOf([`${tokensText(use.used, use.estimated)} of ${limit ? formatTokens(limit) : '?'}`, 'muted']),
    });
  }

  return {
    name: 'context',
    column: 'right',
    scopes: { context: 'Context' },
    commands: keysOf(needs),
    height: (column) => 2 + GAUGE_ROWS + (column.height >= 2 * (GAUGE_ROWS + CHART_ROWS) ? CHART_ROWS : 0),
    beforeFrame: () => viewer.session?.index.want('heaviest', isZoomed()),
    draw,
    ...listControls(() => viewer.session && heaviestOf(viewer.session)),
  };
}
