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
  export default function Gauge(options: Widgets.BoxOptions & { showLabel: boolean }): Widgets.BoxElement & {
    setStack(stack: { percent: number; stroke: number }[]): void;
    ctx: { canvas: { content: (string | null | undefined)[]; getCoord(x: number, y: number): number } };
  };
}

declare module 'blessed-contrib/lib/widget/sparkline' {
  import type { Widgets } from 'blessed';
  export default function Sparkline(options: Widgets.BoxOptions): Widgets.BoxElement & {
    setData(titles: string[], data: number[][]): void;
  };
}
