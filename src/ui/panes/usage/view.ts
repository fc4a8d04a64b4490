import type { Environment } from '../../../base/environment';
import { UserError } from '../../../base/errors';
import { plural } from '../../../base/text/format';
import { oneLine } from '../../../base/text/inert';
import { locateSession } from '../../../store/home/layout';
import { PARTIAL_NOTE, UNKNOWN, USAGE_COLUMNS } from '../../../usage/format';
import type { UsageRow } from '../../../usage/report';
import type { Glance } from '../../../usage/watch';
import type { Focus } from '../../focus';
import type { FramedBox } from '../../screen/boxes';
import { BarChart } from '../../screen/charts';
import type { Size } from '../../screen/screen';
import type { Viewer } from '../../session/viewer';
import type { Shell } from '../../shell';
import type { StatusBar } from '../../status-bar';
import { indented, listRows } from '../../text/list-rows';
import type { Row } from '../../text/row';
import { fit, rowOf } from '../../text/row';
import { ListPosition } from '../../text/scroll';
import type { Column } from '../../text/table';
import { tableOf } from '../../text/table';
import type { Picker } from '../sessions/picker';
import { dayChart, totalRow } from './chart';
import type { Period, TurnCost, UsageReport } from './figures';
import { PERIODS } from './figures';

const TABLES = ['sessions', 'models', 'repositories'] as const;
type TableName = (typeof TABLES)[number];
const TITLES = { sessions: 'Session', models: 'Model', repositories: 'Repository' };
/** From this width on, models and repositories stand side by side. */
const SIDE_BY_SIDE = 140;

export interface Needs {
  environment: Environment;
  picker: Picker;
  viewer: Viewer;
  focus: Focus;
  status: StatusBar;
  shell: Shell;
}

function tableFor<T extends UsageRow>(title: string, width: number, nameOf: (row: T) => Row) {
  const figures = USAGE_COLUMNS.map(
    ({ title, cell }, at): Column<T> => ({
      title,
      width: Math.max(title.length, title === 'Cached' ? 0 : at === USAGE_COLUMNS.length - 1 ? 6 : 8),
      isRight: true,
      isOptional: at > 0,
      cell: (row) => rowOf([cell(row), cell(row) === UNKNOWN ? 'muted' : at === 0 ? 'strong' : undefined]),
    }),
  );
  return tableOf<T>([{ title, width: 14, cell: nameOf }, ...figures], width - 2);
}

/** The full-screen view of spend: a chart by day over three tables, or over one session's turns. */
export class UsageView {
  /** Set while one session's turns are listed. */
  turns?: { session: UsageRow; items: TurnCost[]; position: ListPosition };
  #report?: UsageReport;
  #period: Period = PERIODS[0];
  #table: TableName = 'sessions';
  readonly #positions = { sessions: new ListPosition(), models: new ListPosition(), repositories: new ListPosition() };
  #origin = { pane: 'sessions', isZoomed: false };
  /** The state of the store that the report is of. */
  #glance?: Glance;
  #isFetching = false;
  #chart?: BarChart;
  /** Where the list that has the keys begins on screen. */
  #listTop = 0;

  constructor(private readonly needs: Needs) {}

  get list(): { items: readonly UsageRow[]; position: ListPosition } {
    return this.turns ?? { items: this.#report?.[this.#table] ?? [], position: this.#positions[this.#table] };
  }

  get canEnter(): boolean {
    return (Boolean(this.turns) || this.#table === 'sessions') && this.list.items.length > 0;
  }

  async open(): Promise<void> {
    const { focus } = this.needs;
    const isFirst = !this.#report;
    this.#origin = { pane: focus.pane, isZoomed: focus.isZoomed };
    await this.#fetch();
    if (isFirst && this.#report?.sessionCount === 0) {
      this.#period = 'all time';
      await this.#fetch();
    }
    focus.moveTo('usage', false);
  }

  close(): void {
    this.needs.focus.moveTo(this.#origin.pane, this.#origin.isZoomed);
  }

  back(): void {
    if (this.turns) this.turns = undefined;
    else this.close();
  }

  keepUp(): void {
    if (this.#glance !== this.needs.picker.glance && !this.#isFetching) this.#fetch().catch(this.needs.status.fail);
  }

  cycleTable(direction: 1 | -1): void {
    if (!this.turns) this.#table = TABLES.at((TABLES.indexOf(this.#table) + direction) % TABLES.length) as TableName;
  }

  async cyclePeriod(): Promise<void> {
    this.#period = PERIODS[(PERIODS.indexOf(this.#period) + 1) % PERIODS.length] as Period;
    this.turns = this.#report = undefined;
    for (const position of Object.values(this.#positions)) position.index = 0;
    await this.#fetch();
  }

  click(row: number): void {
    const { items, position } = this.list;
    const at = row - this.#listTop;
    if (at >= 0 && at < position.visible) position.moveTo(position.top + at, items.length);
  }

  async enter(): Promise<void> {
    const { environment, picker, viewer } = this.needs;
    if (!this.turns) {
      const session = this.list.items[this.list.position.index] as UsageRow;
      const items = await picker.thread.call('turnCosts', session.key, this.#period);
      this.turns = { session, items, position: new ListPosition() };
      return;
    }
    const { turn } = this.turns.items[this.turns.position.index] as TurnCost;
    const ref = locateSession(environment.home, this.turns.session.key);
    if (!ref) throw new UserError('That session is no longer in the store.');
    if (!turn) throw new UserError('This was undone, or the log does not say which turn spent it.');
    await viewer.show(ref, 'conversation');
    viewer.goTo(turn.offset);
  }

  async #fetch(): Promise<void> {
    const { picker, shell } = this.needs;
    const period = this.#period;
    [this.#glance, this.#isFetching] = [picker.glance, true];
    const report = await picker.thread.call('usage', period).finally(() => (this.#isFetching = false));
    if (period !== this.#period) return;
    // A selection that the user has moved follows its row.
    for (const name of TABLES) {
      const position = this.#positions[name];
      const key = position.index > 0 && this.#report?.[name][position.index]?.key;
      position.index = Math.max(
        0,
        report[name].findIndex((row) => row.key === key),
      );
    }
    this.#report = report;
    shell.requestPaint();
  }

  draw(box: FramedBox): void {
    const { width, height } = box.inside;
    const report = this.#report;
    const { glance } = this.needs.picker;
    const title = rowOf(['Usage', 'title'], [` · ${this.#period}`, 'muted']);
    const isCounting = !glance || glance.remaining > 0;
    const status = rowOf([
      isCounting ? `counting${glance ? `, ${plural(glance.remaining, 'session')} to go` : ''}…` : '',
      'warning',
    ]);
    this.#chart ??= new BarChart(box);
    this.#chart.hide();
    if (!report || report.sessionCount === 0) {
      const text = isCounting || !report ? '' : 'No model call is on record for this period.';
      box.show({ title, status, rows: indented([rowOf([text, 'muted'])]) });
      return;
    }
    const rows = indented([totalRow(this.turns?.session ?? report.total, width - 2)]);
    const chartRows = height < 16 || this.turns ? 0 : Math.min(14, Math.round(height / 4));
    if (chartRows > 0) {
      const chart = dayChart(report, { width: width - 2, height: chartRows });
      const gap = height > 26 ? [[]] : [];
      rows.push(...gap);
      this.#chart.show({ ...chart.area, left: chart.area.left + 1, top: rows.length }, chart.bars);
      rows.push(...indented(chart.rows), ...gap);
    }
    const room = { width, height: height - rows.length };
    const tables = this.turns ? this.#turnRows(room) : this.#tableRows(report, room);
    this.#listTop += rows.length;
    const { items, position } = this.list;
    const isCut = !this.turns && this.#table === 'sessions' && report.sessionCount > items.length;
    box.show({
      title: [...title, ...rowOf([this.turns ? ` · ${this.turns.session.name}` : '', 'muted'])],
      status,
      rows: [...rows, ...tables],
      foot: rowOf([tables.some((row) => row.some(({ text }) => /[≥–]/.test(text))) ? PARTIAL_NOTE : '', 'muted']),
      note: rowOf([
        `${position.index + 1}/${items.length}${isCut ? ` dearest of ${report.sessionCount}` : ''}`,
        'muted',
      ]),
    });
  }

  #turnRows({ width, height }: Size): Row[] {
    const { items, position } = this.turns as NonNullable<UsageView['turns']>;
    const table = tableFor<TurnCost>('Turn', width, ({ key, turn }) =>
      turn ? rowOf([`${key.padStart(4)}  `, 'muted'], [turn.excerpt]) : rowOf([key, 'muted']),
    );
    position.reveal(items.length, height - 2);
    this.#listTop = 2;
    return [
      [],
      ...indented([table.head]),
      ...listRows(items, position, { width, height: height - 2 }, true, table.rowOf),
    ];
  }

  /** The table that has the keys takes the rows that the others can spare. */
  #tableRows(report: UsageReport, { width, height }: Size): Row[] {
    const bands: TableName[][] =
      width >= SIDE_BY_SIDE ? [['sessions'], ['models', 'repositories']] : TABLES.map((name) => [name]);
    const gap = height > 18 ? 1 : 0;
    const wanted = bands.map((band) => Math.max(...band.map((name) => report[name].length)));
    const free = Math.max(0, height - bands.length * (1 + gap) + gap);
    const focused = bands.findIndex((band) => band.includes(this.#table));
    const heights = wanted.map((rows, at) => (at === focused ? 0 : Math.min(rows, Math.round(free / 5))));
    for (const at of [focused, ...bands.keys()]) {
      const others = heights.reduce((sum, rows, band) => sum + (band === at ? 0 : rows), 0);
      heights[at] = Math.min(wanted[at] as number, free - others);
    }
    const rows: Row[] = [];
    for (const [at, band] of bands.entries()) {
      const size = { width: Math.floor(width / band.length), height: heights[at] as number };
      if (at === focused) this.#listTop = rows.length + 1;
      const sides = band.map((name) => {
        const [items, position] = [report[name], this.#positions[name]];
        const count = name === 'sessions' ? report.sessionCount : items.length;
        const title = TITLES[name] + (count > size.height ? ` (${count})` : '');
        const table = tableFor(title, size.width, (row) => rowOf([oneLine(row.name ?? row.key)]));
        position.reveal(items.length, Math.max(1, size.height));
        return [...indented([table.head]), ...listRows(items, position, size, name === this.#table, table.rowOf)];
      });
      for (let line = 0; line <= size.height + gap; line++)
        rows.push(sides.flatMap((side) => fit(side[line] ?? [], size.width)));
    }
    return rows;
  }
}
