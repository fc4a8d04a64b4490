/** Which pane has the keys. Panes go by their names. */
export class Focus {
  pane = 'sessions';
  isZoomed = false;
  /** All panes, in the order of Tab. */
  order: readonly string[] = [];
  /** Those that the layout has found room for. */
  inSight: ReadonlySet<string> = new Set();
  readonly #listeners: (() => void)[] = [];

  onMove(listener: () => void): void {
    this.#listeners.push(listener);
  }

  moveTo(pane: string, isZoomed = this.isZoomed): void {
    this.pane = pane;
    this.isZoomed = isZoomed;
    for (const listener of this.#listeners) listener();
  }

  cycle(direction: 1 | -1): void {
    const { order } = this;
    this.moveTo(order.at((order.indexOf(this.pane) + direction) % order.length) as string);
  }
}
