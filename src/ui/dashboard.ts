import type { Background, Theme } from '../base/settings/theme';
import { loadTheme } from '../base/settings/theme';
import { windowTitle } from './header';
import { Keyboard } from './keyboard';
import { Layout } from './layout';
import type { Input } from './screen/keys';
import type { Size } from './screen/screen';
import { Screen } from './screen/screen';
import { ASK_BACKGROUND, alertSequence, Terminal } from './screen/terminal';
import type { Shell } from './shell';
import type { Opening } from './wiring';
import { wire } from './wiring';

/** Changes that no key caused are painted at most this often, which leaves the thread free for keys. */
const FRAME_MS = 16;
const TICK_MS = 1000;
const AGE_TICK_MS = 30_000;

/** Joins the parts to the terminal: input goes to the keyboard and the boxes, and each change leads to a frame. */
export class Dashboard implements Shell {
  readonly requestPaint = (): void => this.#schedulePaint();
  readonly parts: ReturnType<typeof wire>;
  readonly #terminal: Terminal;
  readonly #screen: Screen;
  readonly #keyboard: Keyboard;
  readonly #layout: Layout;
  #cursor = '';
  #title = '';
  #themeName: string;
  #background?: Background;
  #isPaintDue = false;
  #paintedAt = 0;

  constructor(
    private readonly opening: Opening,
    { name, theme }: { name: string; theme: Theme },
  ) {
    this.#themeName = name;
    this.parts = wire(opening, this);
    this.#terminal = new Terminal(opening.settings.mouse);
    this.#screen = new Screen(theme);
    this.#keyboard = new Keyboard(this.parts);
    this.#layout = new Layout(this.#screen, this.#keyboard, this.parts);
    this.parts.viewer.open(opening.first);
  }

  start(): void {
    this.#terminal.listen({ onInput: (events) => this.#onInput(events), onReset: () => this.redraw() });
    this.#terminal.enter();
    this.#terminal.write(ASK_BACKGROUND);
    this.redraw();
    this.parts.viewer.start();
    // A running turn shows its seconds. All other times are in minutes.
    const isDue = () => this.parts.picker.listing.attention?.working || Date.now() - this.#paintedAt >= AGE_TICK_MS;
    setInterval(() => isDue() && this.requestPaint(), TICK_MS).unref();
  }

  get size(): Size {
    return this.#terminal.size;
  }

  get hasLostTerminal(): boolean {
    return this.#terminal.isGone;
  }

  suspend<T>(work: () => Promise<T>): Promise<T> {
    return this.#terminal.lend(work);
  }

  background(): void {
    this.#terminal.background(true);
  }

  redraw(): void {
    this.#screen.reset(this.size);
    this.#cursor = this.#title = '';
    this.#paint();
  }

  async useTheme(name: string): Promise<void> {
    this.#screen.useTheme(await loadTheme(this.opening.environment, name, this.#background));
    this.#themeName = name;
    this.requestPaint();
  }

  async copy(text: string): Promise<void> {
    const { copyText } = await import('./screen/clipboard');
    copyText(text, this.opening.environment, (sequence) => this.#terminal.write(sequence));
  }

  alert(text: string): void {
    this.#terminal.write(alertSequence(text, this.opening.environment, this.opening.settings));
  }

  leave(): void {
    this.#terminal.leave();
  }

  quit(): void {
    process.exit();
  }

  #onInput(events: Input[]): void {
    if (events.length === 0) return;
    for (const event of events) {
      if ('name' in event) this.#keyboard.push(event);
      else if ('action' in event) this.#screen.dispatch(event);
      else {
        this.#background = event.background;
        this.useTheme(this.#themeName).catch(this.parts.status.fail);
      }
    }
    this.#paint();
    setImmediate(() => this.parts.dialogs.top || this.parts.focus.focused.afterKeys?.());
  }

  #schedulePaint(): void {
    if (this.#isPaintDue) return;
    this.#isPaintDue = true;
    const wait = this.#paintedAt + FRAME_MS - Date.now();
    const paintIfDue = () => this.#isPaintDue && this.#paint();
    if (wait > 0 && wait <= FRAME_MS && !this.#keyboard.isAwaitingResult) setTimeout(paintIfDue, wait);
    else setImmediate(paintIfDue);
  }

  #paint(): void {
    this.#keyboard.drain();
    this.#isPaintDue = false;
    if (!this.#terminal.isActive) return;
    this.#paintedAt = Date.now();
    this.parts.viewer.previewSelection();
    const caret = this.#layout.update();
    const cells = this.#screen.render();
    // The real cursor sits on the caret, because an input method draws its text there.
    const cursor = caret ? `\x1b[${caret.y + 1};${caret.x + 1}H\x1b[?25h` : '';
    if (cells || cursor !== this.#cursor) this.#terminal.write(`\x1b[?2026h\x1b[?25l${cells}${cursor}\x1b[?2026l`);
    const title = windowTitle(this.parts.picker.listing);
    if (title !== this.#title) this.#terminal.write(`\x1b]2;${title}\x07`);
    [this.#cursor, this.#title] = [cursor, title];
  }
}
