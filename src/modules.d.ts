declare module '*.yaml' {
  const theme: { palette: Record<string, string>; roles: Record<string, string> };
  export default theme;
}

/** Base64, by the build. */
declare module 'blessed/usr/xterm-256color' {
  const terminfo: string;
  export default terminfo;
}

declare module 'blessed-contrib/lib/widget/gauge' {
  import type { Widgets } from 'blessed';

  export interface Canvas {
    height: number;
    color: string;
    content: string[];
    getCoord(x: number, y: number): number;
    set(x: number, y: number): void;
  }

  export default function Gauge(options: Widgets.BoxOptions & { showLabel: boolean }): Widgets.BoxElement & {
    calcSize(): void;
    setStack(stack: { percent: number; stroke: string }[]): void;
    ctx: { canvas: Canvas };
  };
}

declare module 'blessed-contrib/lib/widget/charts/line' {
  import type { Widgets } from 'blessed';
  export default function Line(options: Widgets.BoxOptions): Widgets.BoxElement & {
    calcSize(): void;
    setData(series: { x: string[]; y: number[]; style: { line: number | string } }[]): void;
  };
}

declare module 'blessed-contrib/lib/widget/charts/bar' {
  import type { Widgets } from 'blessed';
  import type { Canvas } from 'blessed-contrib/lib/widget/gauge';

  export default function Bar(
    options: Widgets.BoxOptions & { showText: boolean; xOffset: number; maxHeight: number },
  ): Widgets.BoxElement & {
    calcSize(): void;
    canvasSize: { height: number };
    setData(bars: { titles: string[]; data: number[] }): void;
    ctx: { canvas: Canvas };
  };
}
