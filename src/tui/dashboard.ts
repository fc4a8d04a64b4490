import { App, type Shell } from '../app/app';
import { KeyQueue, onMouse } from '../app/input';
import type { Key, Mouse } from '../app/keys';
import type { Listing } from '../app/picker/listing';
import type { Environment } from '../runtime/environment';
import { nextTurnOfLoop } from '../runtime/slices';
import type { Settings } from '../settings/settings';
import { loadTheme, type Theme } from '../settings/theme';
import type { SessionRef } from '../store/layout';
import { type Arrangement, arrange, frameOf, metricsOf, targetAt } from '../view/frame';
import type { Painter } from '../view/painter';
import type { BlessedScreen } from './blessed-screen';
import { alertSequence } from './notification';
import { wholeScreen } from './styles';
import { Terminal } from './terminal';

/** Changes that no key caused are painted at most this often, which leaves the thread free for keys. */
const FRAME_MS = 16;
const AGE_TICK_MS = 30_000;

export interface Launch {
  environment: Environment;
  settings: Settings;
  theme: Theme;
  listing: Listing;
  first?: SessionRef;
}

/** Joins the state, the view and the terminal. */
export class Dashboard implements Shell {
  readonly app: App;
  readonly #terminal: Terminal;
  readonly #keys: KeyQueue;
  readonly #painter: Painter = { now: 0 };
  #theme: Theme;
  #screen?: BlessedScreen;
  #arrangement?: Arrangement;
  #caret = '';
  #isPaintDue = false;
  #paintedAt = 0;

  constructor({ environment, settings, theme, listing, first }: Launch) {
    this.#theme = theme;
    this.#terminal = new Terminal(settings.mouse);
    this.app = new App(environment, settings, this, listing, first);
    this.#keys = new KeyQueue(this.app);
  }

  /** Paints as soon as there is something to see, and loads the rest a step at a time. */
  async start(): Promise<void> {
    const { app } = this;
    this.#terminal.listen({ onInput: (events) => this.#onInput(events), onReset: () => this.redraw() });
    this.#terminal.enter();
    this.#paint();
    app.start();
    setInterval(app.changed, AGE_TICK_MS).unref();
    await nextTurnOfLoop();
    const { markdownRows, warmUp } = await import('../view/markdown');
    await warmUp();
    this.#painter.markdown = markdownRows;
    this.requestPaint();
    await nextTurnOfLoop();
    const { BlessedScreen } = await import('./blessed-screen');
    await nextTurnOfLoop();
    const screen = new BlessedScreen();
    await nextTurnOfLoop();
    this.#painter.charts = (await import('./charts')).createCharts(screen.screen);
    await nextTurnOfLoop();
    screen.prepare(this.#terminal.size, this.#theme);
    await nextTurnOfLoop();
    this.#screen = screen;
    this.requestPaint();
  }

  requestPaint(): void {
    if (this.#isPaintDue) return;
    this.#isPaintDue = true;
    const wait = this.#paintedAt + FRAME_MS - Date.now();
    const paintIfDue = () => this.#isPaintDue && this.#paint();
    if (wait > 0 && wait <= FRAME_MS && !this.#keys.isAwaitingResult) setTimeout(paintIfDue, wait);
    else setImmediate(paintIfDue);
  }

  suspend<T>(work: () => Promise<T>): Promise<T> {
    return this.#terminal.lend(work);
  }

  background(): void {
    this.#terminal.background(true);
  }

  redraw(): void {
    this.#screen?.reset();
    this.#caret = '';
    this.#paint();
  }

  async useTheme(name: string): Promise<void> {
    this.#theme = await loadTheme(this.app.environment, name);
  }

  async copy(text: string): Promise<void> {
    (await import('./clipboard')).copyText(text, this.app.environment, (sequence) => this.#terminal.write(sequence));
  }

  alert(text: string): void {
    this.#terminal.write(alertSequence(text, this.app.environment, this.app.settings));
  }

  leave(): void {
    this.#terminal.leave();
  }

  quit(): void {
    process.exit();
  }

  #onInput(events: (Key | Mouse)[]): void {
    for (const event of events) {
      if ('name' in event) this.#keys.push(event);
      else if (this.#arrangement) onMouse(this.app, event, targetAt(this.#arrangement, event));
    }
    if (events.length > 0) this.#paint();
  }

  #paint(): void {
    const { app } = this;
    const { size, isActive } = this.#terminal;
    this.#keys.drain();
    this.#isPaintDue = false;
    if (!isActive) return;
    this.#painter.now = this.#paintedAt = Date.now();
    if (this.#painter.markdown || app.session) app.previewSelection();
    app.work.sync();
    const arrangement = (this.#arrangement = arrange(app, size, this.#painter));
    if (!app.settle(metricsOf(arrangement))) this.requestPaint();
    const { rows, caret } = frameOf(app, arrangement, this.#painter);
    const cells = this.#screen?.draw(rows, size, this.#theme) ?? wholeScreen(rows, this.#theme);
    // The real cursor sits on the caret, because an input method draws its text there.
    const cursor = caret ? `\x1b[${caret.y + 1};${caret.x + 1}H\x1b[?25h` : '';
    if (cells || cursor !== this.#caret) this.#terminal.write(`\x1b[?2026h\x1b[?25l${cells}${cursor}\x1b[?2026l`);
    this.#caret = cursor;
  }
}
