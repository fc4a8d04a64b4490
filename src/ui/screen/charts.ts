import type { Widgets } from 'blessed';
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
      const [percent, colour] = [Math.min(share, left), this.colourOf(role)];
      left -= percent;
      return percent > 0 ? { percent, stroke: colour === 'normal' ? glyph : `\x1b[38;5;${colour}m${glyph}\x1b[m` } : [];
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
