// Runs a program in a pseudo-terminal, and reads its screen through a real terminal parser.
import pty from '@lydell/node-pty';
import unicode from '@xterm/addon-unicode11';
import xterm from '@xterm/headless';

export const KEYS = {
  enter: '\r',
  escape: '\x1b[27u',
  tab: '\t',
  shiftTab: '\x1b[Z',
  backspace: '\x7f',
  up: '\x1b[A',
  down: '\x1b[B',
  right: '\x1b[C',
  left: '\x1b[D',
  pageUp: '\x1b[5~',
  pageDown: '\x1b[6~',
  ctrl: (letter) => String.fromCharCode(letter.toUpperCase().charCodeAt(0) - 64),
  paste: (text) => `\x1b[200~${text}\x1b[201~`,
  click: (x, y) => `\x1b[<0;${x + 1};${y + 1}M\x1b[<0;${x + 1};${y + 1}m`,
  wheelUp: (x, y) => `\x1b[<64;${x + 1};${y + 1}M`,
};

export const fits = (wanted, text) =>
  typeof wanted === 'function' ? wanted(text) : typeof wanted === 'string' ? text.includes(wanted) : wanted.test(text);

export class Screen {
  /** Everything that the program wrote. */
  raw = '';
  /** When the output that is now on screen arrived. */
  shownAt = 0;
  #listeners = new Set();

  constructor(file, args, { cwd, env, cols = 150, rows = 45 }) {
    this.terminal = new xterm.Terminal({ cols, rows, allowProposedApi: true });
    this.terminal.loadAddon(new unicode.Unicode11Addon());
    this.terminal.unicode.activeVersion = '11';
    this.startedAt = performance.now();
    this.process = pty.spawn(file, args, {
      cwd,
      env: { TERM: 'xterm-256color', ...env },
      cols,
      rows,
      name: 'xterm-256color',
    });
    this.terminal.onData((reply) => this.process.write(reply));
    this.process.onData((data) => {
      const arrivedAt = performance.now();
      this.raw += data;
      this.terminal.write(data, () => {
        this.shownAt = arrivedAt;
        // Half a frame is never shown by a terminal that synchronises its output.
        if (!this.terminal.modes.synchronizedOutputMode) for (const listener of this.#listeners) listener();
      });
    });
    this.exited = new Promise((resolve) => this.process.onExit((end) => this.terminal.write('', () => resolve(end))));
  }

  get lines() {
    const { active } = this.terminal.buffer;
    return Array.from(
      { length: this.terminal.rows },
      (_, y) => active.getLine(active.baseY + y)?.translateToString(true, 0, this.terminal.cols) ?? '',
    );
  }

  get text() {
    return this.lines.join('\n');
  }

  /** The cell at which a text begins. */
  cellAt(text) {
    const y = this.lines.findIndex((line) => line.includes(text));
    if (y < 0) throw new Error(`"${text}" is not on screen:\n${this.text}`);
    const line = this.terminal.buffer.active.getLine(this.terminal.buffer.active.baseY + y);
    let x = 0;
    while (!line.getCell(x).getChars() || !line.translateToString(true, x).startsWith(text)) x++;
    return Object.assign(line.getCell(x), { x, y });
  }

  press(...keys) {
    this.process.write(keys.join(''));
    return this;
  }

  resize(cols, rows) {
    this.terminal.resize(cols, rows);
    this.process.resize(cols, rows);
  }

  /** Resolves to the screen's text once it has a string, matches a pattern or passes a check. */
  waitFor(wanted, timeoutMs = Number(process.env.WAIT_MS ?? 40_000)) {
    return new Promise((resolve, reject) => {
      const end = (settle, value) => {
        clearTimeout(timer);
        this.#listeners.delete(check);
        settle(value);
      };
      const check = () => {
        const { text } = this;
        if (fits(wanted, text)) end(resolve, text);
      };
      const timer = setTimeout(
        () => end(reject, new Error(`The screen never showed ${wanted}:\n${this.text}`)),
        timeoutMs,
      );
      this.#listeners.add(check);
      if (!this.terminal.modes.synchronizedOutputMode) check();
    });
  }

  waitForNo(unwanted) {
    return this.waitFor((text) => !fits(unwanted, text));
  }

  async close(signal = 'SIGTERM') {
    try {
      this.process.kill(signal);
    } catch {
      // It has ended already.
    }
    return this.exited;
  }
}
