import { DAY_MS, monthName } from '../../../base/text/format';
import { parseMoment } from '../../../base/text/quantity';
import { CALLS } from '../../../events/usage';
import { formatAmount, measureOf, UNKNOWN, USAGE_COLUMNS } from '../../../usage/format';
import type { Tally } from '../../../usage/report';
import type { Area, Bars } from '../../screen/charts';
import type { Size } from '../../screen/screen';
import type { Row } from '../../text/row';
import { piece, rowOf, space, widthOf } from '../../text/row';
import type { UsageReport } from './figures';

const SCALE_COLUMNS = 8;
const MAX_BAR_COLUMNS = 7;
const DATE_COLUMNS = 8;
/** Where the records have nothing else. */
const BY_CALLS = {
  unit: 'calls',
  gap: undefined,
  of: ({ amounts }: Tally) => Number(amounts[CALLS]),
  format: formatAmount,
};

/** Where the words do not fit, it has the header's short ones. */
export function totalRow(total: Tally, width: number, isShort = false): Row {
  const [credits, premium, input, cached, output, calls] = USAGE_COLUMNS.map(({ cell }) => cell(total));
  const parts = [
    [credits, isShort ? 'cr' : 'credits'],
    [premium, isShort ? 'req' : 'premium requests'],
    [input, cached === UNKNOWN ? 'in' : `in, ${cached} cached`],
    [output, 'out'],
    [calls, calls === '1' ? 'call' : 'calls'],
  ].filter(([figure]) => figure !== UNKNOWN && figure !== '0');
  const row = parts.flatMap(([figure = '', unit], at) =>
    rowOf([at ? ' · ' : '', 'muted'], [figure, 'strong'], [` ${unit}`, 'muted']),
  );
  return isShort || widthOf(row) <= width ? row : totalRow(total, width, true);
}

/** The bars, where they go, and the rows under and beside them: the scale and the dates. */
export function dayChart(
  { total, span, days }: UsageReport,
  { width, height }: Size,
): { area: Area; bars: Bars; rows: Row[] } {
  const { unit, gap, of, format } = measureOf(total) ?? BY_CALLS;
  const dayOf = (time: number) => Math.round((time - span[0]) / DAY_MS);
  const [dayCount, columns] = [dayOf(span[1]) + 1, width - SCALE_COLUMNS];
  const daysPerBar = Math.ceil(dayCount / columns);
  const values: number[] = Array(Math.ceil(dayCount / daysPerBar)).fill(0);
  const short = new Set<number>();
  for (const row of days) {
    const at = Math.floor(dayOf(parseMoment(row.key, 0)) / daysPerBar);
    values[at] = Number(values[at]) + of(row);
    if (gap && row[gap]) short.add(at);
  }
  const step = Math.min(MAX_BAR_COLUMNS, Math.floor(columns / values.length));
  const top = Math.max(...values);
  const barsPerDate = Math.ceil((DATE_COLUMNS + (dayCount > 366 ? 3 : 0)) / step);
  const dates = values.flatMap((_, at) => {
    const time = span[0] + (at * daysPerBar + 0.5) * DAY_MS;
    const month = monthName(time).slice(0, 3);
    const date = dayCount > 366 ? `${month} ${new Date(time).getFullYear()}` : `${month} ${new Date(time).getDate()}`;
    return at % barsPerDate === 0 && at * step + date.length <= columns ? date.padEnd(barsPerDate * step) : [];
  });
  const scale = [
    (short.has(values.indexOf(top)) ? '≥' : '') + format(top),
    unit,
    `/${daysPerBar > 1 ? `${daysPerBar}d` : 'day'}`,
  ];
  const rows = Array.from({ length: height }, (_, at) =>
    rowOf([(at === height - 1 ? '0' : (scale[at] ?? '')).padStart(SCALE_COLUMNS - 1), at === 0 ? undefined : 'muted']),
  );
  return {
    area: { left: SCALE_COLUMNS, top: 0, width: columns, height },
    bars: { values, step, role: 'tool' },
    rows: [...rows, [space(SCALE_COLUMNS), piece(dates.join('').trimEnd(), 'muted')]],
  };
}
