/** The selected row of a list, and the first one in view. */
export class ListPosition {
  index = 0;
  top = 0;

  moveTo(index: number, count: number): void {
    this.index = Math.max(0, Math.min(index, count - 1));
  }

  /** Scrolls just enough to show the selection among `visible` rows. */
  reveal(count: number, visible: number): void {
    this.moveTo(this.index, count);
    this.top = Math.max(0, this.index - visible + 1, Math.min(this.top, this.index, count - visible));
  }
}
