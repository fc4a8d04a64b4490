import type { Input, Key } from './keys';

/** Shorter than the time between two keys, even those of a key that is held down. */
const KEY_GAP_MS = 15;
/** A long paste comes in several parts, and the last may be a line end alone. */
const PART_GAP_MS = 200;
const SURELY_PASTED = 8;
const WHITE_SPACE: Record<string, string> = { enter: '\r', 'ctrl+j': '\n', tab: '\t' };

/**
 * The Windows console drops a paste's markers unless Node asks for its input as a terminal's, which Node does from
 * 22.17 and 24.2 on. The console window of Windows 10 sends none at all, and unlike a terminal it sets no variable.
 */
export function mayLackPasteMarkers({ platform, version, env }: Pick<NodeJS.Process, 'platform' | 'version' | 'env'>) {
  if (platform !== 'win32') return false;
  const [major = 0, minor = 0] = version.slice(1).split('.').map(Number);
  const passesThemOn = major > 24 || (major === 24 && minor >= 2) || (major === 22 && minor >= 17);
  return !passesThemOn || !(env.WT_SESSION || env.TERM_PROGRAM);
}

const textOf = ({ name, text }: Key) => text ?? WHITE_SPACE[name] ?? '';

/**
 * Tells a paste from typing by its speed. A key that a paste could hold waits a moment, and if others follow, they all
 * become one paste. Keys that pile up while the thread is busy look the same, and are then only text too.
 */
export class UnmarkedPastes {
  #held: Key[] = [];
  #timer?: NodeJS.Timeout;

  constructor(private readonly onInput: (events: Input[]) => void) {}

  push(events: Input[]): void {
    const keys = events.filter((event) => 'name' in event);
    if (this.#held.length === 0 && !keys.some(textOf)) {
      this.onInput(events);
      return;
    }
    this.onInput(events.filter((event) => !('name' in event)));
    for (const key of keys) this.#held.push(key);
    clearTimeout(this.#timer);
    // The second step lets input that is already waiting arrive first.
    const timer = setTimeout(
      () => setImmediate(() => this.#timer === timer && this.#release()),
      this.#held.length < SURELY_PASTED ? KEY_GAP_MS : PART_GAP_MS,
    );
    this.#timer = timer;
  }

  #release(): void {
    const keys = this.#held;
    this.#held = [];
    this.onInput(keys.length > 1 ? [{ name: 'paste', text: keys.map(textOf).join('') }] : keys);
  }
}
