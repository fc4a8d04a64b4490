import type { Settings } from '../../../base/settings/settings';
import { plural, roundUp } from '../../../base/text/format';
import type { Marked, Role } from '../../../base/text/roles';
import type { ContextUse, HeavyItem } from '../../../store/index/gauge';
import type { WindowParts } from '../../../store/index/window-parts';
import type { BarPart, Series } from '../../screen/charts';
import type { OpenSession } from '../../session/open-session';
import { pathRow } from '../../text/path-row';
import type { Row } from '../../text/row';
import { fit, piece, rowOf, space, spread, widthOf } from '../../text/row';
import { percent, shareRole } from '../../text/status';
import type { GaugeNeeds } from './figures';
import { legendRows, limitFor, tokensText } from './figures';

/** The bar, its scale and the legend. */
export const GAUGE_ROWS = 6;
export const PERCENT_COLUMNS = 6;
const BAR_COLUMNS = 8;
/** The chart's scale takes these. */
const AXIS_COLUMNS = 4;

/** Under the bar: where compaction starts, and where a turn waits for it. */
function scaleRow({ startAt, waitAt }: Settings['compaction'], columns: number): Row {
  const [start, wait] = [startAt, waitAt].map((level) => Math.floor((columns * level) / 100)) as [number, number];
  const label = `${start >= 13 ? 'compacts ' : ''}${startAt}%`;
  const first = [space(start - label.length), piece(label, 'muted'), piece('╹', 'error')];
  return [...first, space(wait - widthOf(first)), piece('╹', 'error'), piece(`${waitAt}%`, 'muted')];
}

/** The place of the bar is left empty. */
export function gaugeRows(needs: GaugeNeeds, use: ContextUse, width: number): Row[] {
  const limit = limitFor(needs, use);
  if (!limit)
    return [rowOf([`${tokensText(use.used, use.estimated)} tokens`, 'strong']), [], ...legendRows(use, limit, width)];
  const columns = width - PERCENT_COLUMNS;
  const share = use.used / limit;
  return [
    [
      space(columns),
      piece(percent(share, use.estimated).padStart(PERCENT_COLUMNS), shareRole(share, needs.settings), 'strong'),
    ],
    scaleRow(needs.settings.compaction, columns),
    ...legendRows(use, limit, width),
  ];
}

export function barOf({ settings, prompting }: GaugeNeeds, use: ContextUse, limit: number): BarPart[] {
  return [
    { share: (use.system + use.tools) / limit, glyph: '█', role: 'system' },
    {
      share: use.messages / limit,
      glyph: '█',
      role: shareRole(use.used / limit, settings) === 'error' ? 'error' : 'messages',
    },
    { share: prompting.draftTokens / limit, glyph: '▒', role: 'warning' },
    { share: 1, glyph: '░', role: 'border' },
  ];
}

/** The context over the session: in percent with the line at which it is compacted, or in tokens if the limit is unknown. */
export function historyOf(
  needs: GaugeNeeds,
  { index }: OpenSession,
  use: ContextUse,
): { series: Series[]; top: number } {
  const limit = limitFor(needs, use);
  const tokens = [...(index.view?.levels ?? []), use.messages].map((level) => level + use.used - use.messages);
  if (!limit) return { series: [{ values: tokens, role: 'messages' }], top: roundUp(Math.max(2000, ...tokens)) };
  const series: Series[] = [
    { values: [needs.settings.compaction.startAt], role: 'error' },
    { values: tokens.map((level) => (100 * level) / limit), role: 'messages' },
  ];
  return { series, top: 100 };
}

/** Under the chart: a mark at each compaction, and what the chart shows wherever there is room for that. */
export function marksRow(needs: GaugeNeeds, { index: { view } }: OpenSession, use: ContextUse, width: number): Row {
  const columns = width - AXIS_COLUMNS;
  const marked = new Set(view?.compactions.map((share) => Math.min(columns - 1, Math.floor(share * columns))));
  const marks = Array.from({ length: columns }, (_, at) => (marked.has(at) ? '▲' : ' ')).join('');
  const turns = plural(view?.turnOffsets.length ?? 0, 'turn');
  const count = view?.compactions.length ?? 0;
  const captions = count > 0 ? [`${turns} · ${plural(count, 'compaction')}`, plural(count, 'compaction')] : [turns];
  const unit = piece((limitFor(needs, use) ? '%' : '').padEnd(AXIS_COLUMNS), 'muted');
  for (const caption of captions.map((text) => ` ${text}`)) {
    const at = marks.lastIndexOf(' '.repeat(caption.length));
    if (at >= 0)
      return [
        unit,
        ...rowOf([marks.slice(0, at), 'system'], [caption, 'muted'], [marks.slice(at + caption.length), 'system']),
      ];
  }
  return [unit, piece(marks, 'system')];
}

function barRow(share: number, columns: number, role: Role): Row {
  const halves = Math.max(1, Math.round(2 * columns * share));
  return fit([piece('━'.repeat(halves >> 1) + (halves % 2 ? '╸' : ''), role)], columns);
}

/** What the messages are made of. Those that do not fit in `most` rows are added up. */
export function kindRows({ kinds }: WindowParts, use: ContextUse, width: number, most: number): Row[] {
  const rest = kinds.length > most ? kinds.slice(most - 1) : [];
  const others = {
    name: `${rest.length} others`,
    isTool: false,
    share: rest.reduce((sum, { share }) => sum + share, 0),
  };
  const shown = rest.length > 0 ? [...kinds.slice(0, most - 1), others] : kinds;
  const largest = Math.max(...shown.map(({ share }) => share));
  const columns = Math.max(4, width - 24);
  return shown.map(({ name, isTool, share }) =>
    spread(
      rowOf([name, isTool ? 'tool' : undefined]),
      [...barRow(share / largest, columns, 'messages'), piece(tokensText(share * use.messages, true).padStart(8))],
      width,
    ),
  );
}

export const rereadRows = ({ rereads }: WindowParts, use: ContextUse, cwd: string, width: number): Row[] =>
  rereads.map(({ file, times, share }) =>
    pathRow(cwd, file, rowOf([`×${times}`, 'warning'], [tokensText(share * use.messages, true).padStart(8)]), width),
  );

export const heavyRow = (largest: number) => (item: HeavyItem, width: number) => {
  const isWide = width >= 60;
  const left = [
    piece(`${tokensText(item.tokens, true)} `.padStart(8)),
    ...(isWide
      ? [...barRow(item.tokens / largest, BAR_COLUMNS, 'messages'), piece(` ${item.kind.padEnd(8)}`, 'muted')]
      : []),
    ...(item.images > 0 ? [piece(`${plural(item.images, 'image')} · `, 'warning')] : []),
    ...(item.isTrimmed ? [piece('trimmed · ', 'muted')] : []),
    piece(item.label),
  ];
  return spread(left, rowOf([`turn ${item.turn}`, 'muted']), width);
};

/** A heading with as many of its rows as fit, after a blank one. None if no row would. */
export const section = (title: Marked[0], rows: Row[], room: number): Row[] =>
  rows.length > 0 && room > 2 ? [[], rowOf([title, 'heading']), ...rows.slice(0, room - 2)] : [];
