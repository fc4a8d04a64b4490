import type { App, Pane } from './app';
import { promptHeight } from './panes/prompt/rows';
import type { Rect, Size } from './text/box';

export const MIN_SIZE: Size = { width: 40, height: 10 };
const GAUGE_HEIGHT = 10;
const THREE_COLUMNS = 118;
const TWO_COLUMNS = 72;

/** The panes that are in sight. */
export type Layout = Partial<Record<Pane, Rect>>;

const clamp = (value: number, min: number, max: number) => Math.round(Math.max(min, Math.min(max, value)));

/** A narrow screen shows the conversation and, beside it, whichever column has the focus. */
export function layoutOf(app: App, { width, height }: Size): Layout {
  const { focus, isZoomed, session } = app;
  const isSide = focus === 'gauge' || focus === 'chronicle';
  const whole = { x: 0, y: 0, width, height };
  if ((isZoomed || width < TWO_COLUMNS) && (focus === 'picker' || isSide)) return { [focus]: whole };
  const isWide = width >= THREE_COLUMNS && !isZoomed;
  const left = isWide || focus === 'picker' ? clamp(width * (isWide ? 0.26 : 0.44), 34, 52) : 0;
  const right = isWide || isSide ? clamp(width * (isWide ? 0.21 : 0.42), 30, 44) : 0;
  const middle = width - left - right;
  const below = session ? promptHeight(app, middle, height) : 0;
  const layout: Layout = { conversation: { x: left, y: 0, width: middle, height: height - below } };
  if (below) layout.prompt = { x: left, y: height - below, width: middle, height: below };
  if (left) layout.picker = { ...whole, width: left };
  const column = { x: width - right, y: 0, width: right, height };
  if (right && height < GAUGE_HEIGHT + 4) layout[focus === 'chronicle' ? focus : 'gauge'] = column;
  else if (right) {
    layout.gauge = { ...column, height: GAUGE_HEIGHT };
    layout.chronicle = { ...column, y: GAUGE_HEIGHT, height: height - GAUGE_HEIGHT };
  }
  return layout;
}
