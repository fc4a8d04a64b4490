import type { Widgets } from 'blessed';
import Bar from 'blessed-contrib/lib/widget/charts/bar';
import Line from 'blessed-contrib/lib/widget/charts/line';
import Gauge from 'blessed-contrib/lib/widget/gauge';
import type { Role } from '../../base/text/roles';
import { ROLES } from '../../base/text/roles';
import { peaksOf } from '../../store/index/gauge';
import type { FramedBox } from './boxes';
import type { Size } from './screen';

export interface Area extends Size {
  left: number;
  top: number;
}

export interface BarPart {
  /** From 0 to 1. */
  share: number;
  glyph: string;
  role: Role;
}

export interface Series {
  values: number[];
  role: Role;
}

export interface Bars extends Series {
  /** The columns from one bar to the next. */
  step: number;
}

const EIGHTHS = '▁▂▃▄▅▆▇█';

/** One of blessed-contrib's widgets in a pane. It is drawn again only when its data or its colours change. */
abstract class Chart<Widget extends Widgets.BoxElement, Data> {
  #widget?: Widget;
  #area = '';
  #drawn = '';

  constructor(protected readonly box: FramedBox) {}

  protected abstract make(area: Area): Widget;
  protected abstract draw(widget: Widget, data: Data): void;

  show(area: Area, data: Data): void {
    // A widget keeps the canvas that it was made with.
    if (!this.#widget || this.#area !== JSON.stringify(area)) {
      this.#widget?.detach();
      this.#widget = this.make(area);
      this.box.element.append(this.#widget);
      [this.#area, this.#drawn] = [JSON.stringify(area), ''];
    }
    const state = JSON.stringify([data, ROLES.map((role) => this.box.screen.attributeOf({ role }))]);
    if (state !== this.#drawn) this.draw(this.#widget, data);
    this.#drawn = state;
    Object.assign(this.#widget, { hidden: false, style: this.box.screen.styleOf() });
  }

  hide(): void {
    if (this.#widget) this.#widget.hidden = true;
  }

  protected coloured(glyph: string, role: Role): string {
    const colour = this.colourOf(role);
    return colour === 'normal' ? glyph : `\x1b[38;5;${colour}m${glyph}\x1b[m`;
  }

  protected colourOf(role: Role): number | 'normal' {
    return this.box.screen.styleOf(role).fg ?? 'normal';
  }
}

/** The gauge draws from its second column, and from its third row. Only that row is shown. */
export class ContextGauge extends Chart<ReturnType<typeof Gauge>, BarPart[]> {
  protected make(area: Area) {
    const gauge = Gauge({ ...area, screen: this.box.screen.root, showLabel: false, wrap: false });
    gauge.calcSize = () => Object.assign(gauge, { canvasSize: { width: area.width + 2, height: 3 }, childBase: 2 });
    return gauge;
  }

  protected draw(gauge: ReturnType<typeof Gauge>, parts: BarPart[]): void {
    const { canvas } = gauge.ctx;
    // It would fill with background colours, which NO_COLOR forbids. So each stroke is the cell itself.
    canvas.set = (x, y) => {
      if (y < canvas.height) canvas.content[canvas.getCoord(x, y)] = canvas.color;
    };
    let left = 1;
    const stack = parts.flatMap(({ share, glyph, role }) => {
      const percent = Math.min(share, left);
      left -= percent;
      return percent > 0 ? { percent, stroke: this.coloured(glyph, role) } : [];
    });
    gauge.setStack(stack);
  }
}

/** Its scale goes from 0 to `top`, and has a label half-way. */
export class LineChart extends Chart<ReturnType<typeof Line>, { series: Series[]; top: number }> {
  protected make(area: Area) {
    const scale = { wholeNumbersOnly: true, abbreviate: true, xLabelPadding: 7, xPadding: 7 };
    const chart = Line({ ...area, ...scale, screen: this.box.screen.root, wrap: false });
    // The rows below the box are for the other axis and its labels, which would only take room.
    chart.calcSize = () =>
      Object.assign(chart, { canvasSize: { width: 2 * area.width, height: 4 * area.height + 12 } });
    return chart;
  }

  protected draw(chart: ReturnType<typeof Line>, { series, top }: { series: Series[]; top: number }): void {
    const style = { text: this.colourOf('muted'), baseline: this.colourOf('border') };
    // The widget draws two dots higher than its scale, and the label at the top has to stay on the canvas.
    const dots = 4 * Number(chart.height) + 1;
    const maxY = (top * dots) / (dots - 2.5);
    Object.assign(chart.options, { maxY, numYLabels: maxY / (top / 2 + 0.5), style });
    const columns = 2 * Number(chart.width);
    chart.setData(
      series.map(({ values, role }) => ({
        x: Array(columns).fill(''),
        y: peaksOf(values, columns).map((value) => Math.min(value, top)),
        style: { line: this.colourOf(role) },
      })),
    );
  }
}

/** The highest bar fills it. The widget draws in whole cells, so each cell is given to it as eight. */
export class BarChart extends Chart<ReturnType<typeof Bar>, Bars> {
  protected make(area: Area) {
    const chart = Bar({
      ...area,
      screen: this.box.screen.root,
      showText: false,
      xOffset: 0,
      maxHeight: 0,
      wrap: false,
    });
    chart.calcSize = () => Object.assign(chart, { canvasSize: { width: area.width + 1, height: area.height } });
    return chart;
  }

  protected draw(chart: ReturnType<typeof Bar>, { values, step, role }: Bars): void {
    const { canvas } = chart.ctx;
    const floor = 8 * canvas.height;
    // It keeps five rows for labels, and draws one row and one column more than it is asked to.
    chart.canvasSize.height = floor + 5;
    Object.assign(chart.options, { barSpacing: step, barWidth: Math.max(0, step - 2) });
    const levels = new Map<number, number>();
    canvas.set = (x, y) => {
      const dot = Math.min(y, floor) - 1;
      const at = canvas.getCoord(x, dot >> 3);
      levels.set(at, Math.max(levels.get(at) ?? 0, 7 - (dot % 8)));
      canvas.content[at] = this.coloured(EIGHTHS.charAt(Number(levels.get(at))), role);
    };
    chart.setData({ titles: [], data: values });
  }
}
