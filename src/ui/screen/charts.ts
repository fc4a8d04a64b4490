import type { Widgets } from 'blessed';
import Gauge from 'blessed-contrib/lib/widget/gauge';
import Sparkline from 'blessed-contrib/lib/widget/sparkline';
import type { Charts } from '../text/painter';

/** The gauge leaves this many columns unused, and draws its bar from this cell. */
const GAUGE = { margin: 5, x: 1, y: 2 };
const MAX_COLUMNS = 1000;

/** blessed-contrib's widgets, drawn off screen. The view places what they draw, in the theme's colours and with its marks. */
export function createCharts(screen: Widgets.Screen): Charts {
  const sparkline = Sparkline({ parent: screen, width: MAX_COLUMNS, height: 4, hidden: true });
  // Only the text is wanted, and laying it out would take longer than making it.
  Object.assign(sparkline, { parseContent: () => false, clearPos: () => {} });
  let gauge: ReturnType<typeof Gauge> | undefined;
  return {
    bar(shares, width) {
      // A gauge keeps the size that it was made with.
      if (gauge?.width !== width + GAUGE.margin) {
        gauge?.detach();
        gauge = Gauge({ width: width + GAUGE.margin, height: 5, showLabel: false, hidden: true, screen });
        screen.append(gauge);
      }
      let left = 1;
      const stack = shares.flatMap((share, index) => {
        const percent = Math.min(share, left);
        left -= percent;
        return percent > 0 ? { percent, stroke: index + 1 } : [];
      });
      gauge.setStack(stack);
      const { canvas } = gauge.ctx;
      return Array.from(
        { length: width },
        (_, x) => Number(/;5;(\d+)m/.exec(canvas.content[canvas.getCoord(GAUGE.x + x, GAUGE.y)] ?? '')?.[1] ?? 0) - 1,
      );
    },
    sparkline(values, max) {
      // The widget scales to its data, so the two ends of the scale go in first and come off again.
      sparkline.setData([''], [[0, 1000, ...values.map((value) => Math.round((1000 * value) / max))]]);
      return /[▁-█]+/.exec(sparkline.content)?.[0].slice(2) ?? '';
    },
  };
}
