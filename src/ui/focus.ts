import type { Pane } from './panes/pane';

/** Which pane has the keys. Panes go by their names. */
export class Focus {
  pane = 'sessions';
  isZoomed = false;
  /** In the order of Tab. */
  panes: readonly Pane[] = [];
  /** Those that the layout has found room for. */
  inSight: ReadonlySet<string> = new Set();
  readonly #listeners: (() => void)[] = [];

  get focused(): Pane {
    return this.panes.find(({ name }) => name === this.pane) as Pane;
  }

  /** The user is choosing among sessions, and is not working in the one that is shown. */
  get isBrowsing(): boolean {
    return this.focused.column === 'left';
  }

  onMove(listener: () => void): void {
    this.#listeners.push(listener);
  }

  moveTo(pane: string, isZoomed = this.isZoomed): void {
    this.pane = pane;
    this.isZoomed = isZoomed;
    for (const listener of this.#listeners) listener();
  }

  cycle(direction: 1 | -1): void {
    const order = this.panes.flatMap(({ name, standsIn }) => (standsIn ? [] : name));
    this.moveTo(order.at((order.indexOf(this.pane) + direction) % order.length) as string);
  }
}
