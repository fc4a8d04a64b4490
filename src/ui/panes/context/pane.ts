import { formatTokens } from '../../../base/text/format';
import type { ContextUse, HeavyItem } from '../../../store/index/gauge';
import type { Needs as TrimNeeds } from '../../actions/trim';
import type { Command } from '../../commands/command';
import type { Focus } from '../../focus';
import type { FramedBox } from '../../screen/boxes';
import type { Area, ContextGauge, LineChart } from '../../screen/charts';
import type { Size } from '../../screen/screen';
import { type OpenSession, perSession } from '../../session/open-session';
import type { Shell } from '../../shell';
import { indented, listRows } from '../../text/list-rows';
import type { Row } from '../../text/row';
import { fit, rowOf, space, truncate } from '../../text/row';
import { ListPosition } from '../../text/scroll';
import { modelLabel } from '../../text/status';
import { wrap } from '../../text/wrap';
import type { Pane } from '../pane';
import { listControls } from '../pane';
import type { GaugeNeeds } from './figures';
import { adviceOf, limitFor, limitRows, outlookOf, tokensText } from './figures';
import {
  barOf,
  GAUGE_ROWS,
  gaugeRows,
  heavyRow,
  historyOf,
  kindRows,
  marksRow,
  PERCENT_COLUMNS,
  rereadRows,
  section,
} from './rows';

interface Needs extends GaugeNeeds, TrimNeeds {
  focus: Focus;
  shell: Shell;
}

/** Zoomed and at least this wide, it has two columns. */
const WIDE = 70;
const ADVICE_ROWS = 3;

/** A taller column has a taller chart. An odd height puts the middle label in the middle. */
const chartRowsIn = (column: number) => (column >= 44 ? 9 : column >= 30 ? 7 : column >= 20 ? 5 : 0);

/** With its border, the row under the chart, and the outlook. */
export const leastContextRows = (column: number): number =>
  2 + GAUGE_ROWS + chartRowsIn(column) + (chartRowsIn(column) > 0 ? 2 : 1);

const heaviestOf = perSession((session) => ({
  position: new ListPosition(),
  /** The rows above the list. */
  headRows: 0,
  get items() {
    return session.index.heaviest ?? [];
  },
}));

const blank = (rows: number): Row[] => Array.from({ length: rows }, () => []);

interface Drawing {
  rows: Row[];
  gaugeWidth: number;
  chart?: Area;
}

/** What fills the window, in as many rows as there is room for. */
function partRows({ index: { parts }, cwd }: OpenSession, use: ContextUse, width: number, room: number): Row[] {
  if (!parts) return [];
  const rereads = rereadRows(parts, use, cwd, width);
  const kept = rereads.length > 0 && room >= 10 ? 2 + Math.min(rereads.length, room >> 2) : 0;
  const kinds = room - kept >= 5 ? section('Messages by kind', kindRows(parts, use, width, room - kept - 2), room) : [];
  return [...kinds, ...section('Read again and again', rereads, room - kinds.length)];
}

function beside(needs: Needs, session: OpenSession, use: ContextUse, size: Size, column: number): Drawing {
  const width = size.width - 2;
  const height = Math.max(0, Math.min(chartRowsIn(column), size.height - GAUGE_ROWS - 2));
  const outlook = outlookOf(needs, session, use);
  const rows = [
    ...gaugeRows(needs, use, width),
    ...(height > 1 ? [...blank(height), marksRow(needs, session, use, width)] : []),
    ...(outlook[0] ? [truncate(rowOf(outlook), width)] : []),
  ];
  return {
    rows: indented([...rows, ...partRows(session, use, width, size.height - rows.length)]),
    gaugeWidth: width,
    chart: height > 1 ? { left: 1, top: GAUGE_ROWS, width, height } : undefined,
  };
}

function heaviestRows(needs: Needs, session: OpenSession, use: ContextUse, size: Size, above: number): Row[] {
  const list = heaviestOf(session);
  const advice = wrap(adviceOf(needs, session, use), size.width - 2).slice(0, ADVICE_ROWS);
  const heading = rowOf([session.index.heaviest ? 'Heaviest in the window' : 'Counting…', 'heading']);
  const head = indented([...advice, [], heading]);
  list.headRows = above + head.length;
  const room = { ...size, height: Math.max(1, size.height - list.headRows) };
  list.position.reveal(list.items.length, room.height);
  return [...head, ...listRows(list.items, list.position, room, true, heavyRow(list.items[0]?.tokens || 1))];
}

function zoomed(needs: Needs, session: OpenSession, use: ContextUse, size: Size): Drawing {
  if (size.width < WIDE) {
    const gauge = indented(gaugeRows(needs, use, size.width - 2));
    return { rows: [...gauge, ...heaviestRows(needs, session, use, size, gauge.length)], gaugeWidth: size.width - 2 };
  }
  const gaugeWidth = Math.min(56, Math.max(30, Math.round(0.3 * size.width)));
  const [left, width] = [gaugeWidth + 3, size.width - gaugeWidth - 4];
  const height = Math.min(15, Math.max(5, Math.floor(0.3 * size.height) | 1));
  const gauge = [...gaugeRows(needs, use, gaugeWidth), ...limitRows(needs, use, gaugeWidth)];
  const first = [...gauge, ...partRows(session, use, gaugeWidth, size.height - gauge.length)];
  const chart = [
    ...blank(height),
    ...indented([marksRow(needs, session, use, width - 1)]),
    ...blank(size.height > 24 ? 1 : 0),
  ];
  const second = [...chart, ...heaviestRows(needs, session, use, { ...size, width: width + 1 }, chart.length)];
  return {
    rows: blank(size.height).map((_, at) => [space(1), ...fit(first[at] ?? [], left - 1), ...(second[at] ?? [])]),
    gaugeWidth,
    chart: { left: left + 1, top: 0, width: width - 1, height },
  };
}

function keysOf(needs: Needs): Command[] {
  const { viewer, focus } = needs;
  const withSelected = (use: (item: HeavyItem) => unknown) => () => {
    const { items, position } = heaviestOf(viewer.current);
    const item = items[position.index];
    return item && use(item);
  };
  return [
    {
      scope: 'context',
      keys: ['enter'],
      label: 'go to it',
      description: 'When zoomed: go to the selected item',
      when: () => focus.isZoomed,
      run: withSelected((item) => viewer.goTo(item.offset)),
    },
    {
      scope: 'context',
      keys: ['x'],
      label: 'clear it',
      description: 'When zoomed: clear the selected result, image or long prompt from the window',
      when: () => focus.isZoomed,
      disabled: viewer.needsSession,
      run: withSelected(async (item) => (await import('../../actions/trim')).clearItem(needs, item)),
    },
    {
      scope: 'context',
      keys: ['enter'],
      slash: 'context',
      label: 'what fills it',
      description: 'Show what fills the window, with advice',
      disabled: viewer.needsSession,
      run: () => focus.moveTo('context', true),
    },
  ];
}

export function contextPane(needs: Needs): Pane {
  const { viewer, focus, shell } = needs;
  const isZoomed = () => focus.pane === 'context' && focus.isZoomed;
  let widgets: { gauge: ContextGauge; chart: LineChart } | undefined;
  let isLoading = false;

  /** They load while the index does. */
  async function loadWidgets(box: FramedBox): Promise<void> {
    isLoading = true;
    const { ContextGauge, LineChart } = await import('../../screen/charts');
    widgets = { gauge: new ContextGauge(box), chart: new LineChart(box) };
    shell.requestPaint();
  }

  function draw(box: FramedBox): void {
    if (!isLoading) loadWidgets(box).catch(needs.status.fail);
    const { session } = viewer;
    const use = session?.index.use;
    const title = rowOf(['Context', 'title'], [use?.model ? ` · ${modelLabel(use.model)}` : '', 'muted']);
    widgets?.gauge.hide();
    widgets?.chart.hide();
    if (!session || !use || !widgets) {
      box.show({ title, rows: session && !session.failure ? indented([rowOf(['Counting…', 'muted'])]) : [] });
      return;
    }
    const limit = limitFor(needs, use);
    const { rows, gaugeWidth, chart } = isZoomed()
      ? zoomed(needs, session, use, box.inside)
      : beside(needs, session, use, box.inside, shell.size.height - 2);
    if (limit)
      widgets.gauge.show(
        { left: 0, top: 0, width: 1 + gaugeWidth - PERCENT_COLUMNS, height: 1 },
        barOf(needs, use, limit),
      );
    if (chart) widgets.chart.show(chart, historyOf(needs, session, use));
    box.show({
      title,
      rows,
      note: rowOf([`${tokensText(use.used, use.estimated)} of ${limit ? formatTokens(limit) : '?'}`, 'muted']),
    });
  }

  return {
    name: 'context',
    column: 'right',
    scopes: { context: 'Context' },
    commands: keysOf(needs),
    beforeFrame: () => viewer.session?.index.want('heaviest', isZoomed()),
    draw,
    ...listControls(() => (viewer.session && isZoomed() ? heaviestOf(viewer.session) : undefined)),
  };
}
