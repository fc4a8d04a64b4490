import type { Environment } from '../base/environment';
import type { Settings } from '../base/settings/settings';
import { loadTheme, type Theme } from '../base/settings/theme';
import type { SessionRef } from '../store/home/layout';
import { App, type Shell } from './app';
import { type Arrangement, arrange, frameOf, metricsOf, targetAt } from './frame';
import { KeyQueue, onMouse } from './input';
import type { Listing } from './panes/sessions/listing';
import type { BlessedScreen } from './screen/blessed-screen';
import type { Key, Mouse } from './screen/keys';
import { alertSequence } from './screen/notification';
import { SpareTime } from './screen/spare-time';
import { changedRows } from './screen/styles';
import { Terminal } from './screen/terminal';
import type { Painter } from './text/painter';
import type { Row } from './text/row';

/** Changes that no key caused are painted at most this often, which leaves the thread free for keys. */
const FRAME_MS = 16;
const AGE_TICK_MS = 30_000;
const ROWS_PER_HANDOVER_STEP = 4;

export interface DashboardOptions {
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
  readonly #spareTime = new SpareTime();
  #theme: Theme;
  #screen?: BlessedScreen;
  #arrangement?: Arrangement;
  /** What the terminal shows. */
  #rows: Row[] = [];
  #caret = '';
  #isPaintDue = false;
  #paintedAt = 0;

  constructor({ environment, settings, theme, listing, first }: DashboardOptions) {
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
    await this.#loadMarkdown();
    await this.#loadBlessed();
  }

  get hasLostTerminal(): boolean {
    return this.#terminal.isGone;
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
    this.#rows = [];
    this.#caret = '';
    this.#paint();
  }

  async useTheme(name: string): Promise<void> {
    this.#theme = await loadTheme(this.app.environment, name);
    this.#rows = [];
  }

  async copy(text: string): Promise<void> {
    (await import('./screen/clipboard')).copyText(text, this.app.environment, (sequence) =>
      this.#terminal.write(sequence),
    );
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

  async #loadMarkdown(): Promise<void> {
    const { next } = this.#spareTime;
    await next();
    const { markdownRows, warmUp } = await import('./text/markdown');
    await warmUp(next);
    this.#painter.markdown = markdownRows;
    this.requestPaint();
  }

  async #loadBlessed(): Promise<void> {
    const { next } = this.#spareTime;
    await next();
    const { BlessedScreen } = await import('./screen/blessed-screen');
    await next();
    const screen = new BlessedScreen();
    await next();
    this.#painter.charts = (await import('./screen/charts')).createCharts(screen.screen);
    this.requestPaint();
    // Its first frame would take as long as several keys, so it is shown what is on screen a few rows at a time.
    for (let count = 0; !this.#screen; count += ROWS_PER_HANDOVER_STEP) {
      await next();
      screen.draw(this.#rows.slice(0, count), this.#terminal.size, this.#theme);
      if (count >= this.#rows.length) this.#screen = screen;
    }
  }

  #onInput(events: (Key | Mouse)[]): void {
    if (events.length === 0) return;
    this.#spareTime.noteKey();
    for (const event of events) {
      if ('name' in event) this.#keys.push(event);
      else if (this.#arrangement) onMouse(this.app, event, targetAt(this.#arrangement, event));
    }
    this.#paint();
    setImmediate(() => this.app.readAhead());
  }

  #paint(): void {
    const { app } = this;
    const { size, isActive } = this.#terminal;
    this.#keys.drain();
    this.#isPaintDue = false;
    if (!isActive) return;
    this.#painter.now = this.#paintedAt = Date.now();
    if (this.#painter.markdown || app.session) app.previewSelection();
    app.prompting.sync();
    const arrangement = (this.#arrangement = arrange(app, size, this.#painter));
    if (!app.settle(metricsOf(arrangement))) this.requestPaint();
    const { rows, caret } = frameOf(app, arrangement, this.#painter);
    const cells = this.#screen?.draw(rows, size, this.#theme) ?? changedRows(rows, this.#rows, this.#theme);
    this.#rows = rows;
    // The real cursor sits on the caret, because an input method draws its text there.
    const cursor = caret ? `\x1b[${caret.y + 1};${caret.x + 1}H\x1b[?25h` : '';
    if (cells || cursor !== this.#caret) this.#terminal.write(`\x1b[?2026h\x1b[?25l${cells}${cursor}\x1b[?2026l`);
    this.#caret = cursor;
  }
}
