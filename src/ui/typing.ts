import type { Key } from './screen/keys';

const DOUBLE_ESCAPE_MS = 500;
const PAUSE_MS = 1200;
const STRAY_MS = 700;

/** The timing of the last keys. */
export class Typing {
  isSecondEscape = false;
  #typedAt = 0;
  #escapedAt = 0;
  #strayedAt = 0;

  noteKey({ name, text }: Key, isInTextBox: boolean): void {
    const now = Date.now();
    this.#typedAt = isInTextBox && (text !== undefined || name === 'backspace') ? now : 0;
    this.isSecondEscape = name === 'escape' && now - this.#escapedAt < DOUBLE_ESCAPE_MS;
    this.#escapedAt = 0;
  }

  /** A letter has come that the open dialog has no use for. */
  noteStray(): void {
    this.#strayedAt = Date.now();
  }

  /** The user is in the middle of a sentence, and has not seen the dialog. */
  get isStraying(): boolean {
    return Date.now() - this.#strayedAt < STRAY_MS;
  }

  /** An Esc that only went back, and so may be the first of two. */
  noteIdleEscape(): void {
    this.#escapedAt = Date.now();
  }

  /** How long a question still has to wait, so that a letter that was meant as text does not answer it. */
  get pause(): number {
    return Math.max(0, this.#typedAt + PAUSE_MS - Date.now());
  }
}
