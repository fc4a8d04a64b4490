import type { Size } from './screen/screen';

/** What the state needs from the terminal. */
export interface Shell {
  readonly size: Size;
  readonly requestPaint: () => void;
  /** Hands the terminal to `work`, and takes it back. */
  suspend<T>(work: () => Promise<T>): Promise<T>;
  /** Stops the process as Ctrl+Z does. */
  background(): void;
  redraw(): void;
  useTheme(name: string): Promise<void>;
  copy(text: string): Promise<void>;
  alert(text: string): void;
  quit(): void;
}
