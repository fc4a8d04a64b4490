import fs from 'node:fs';
import type { Environment } from '../../base/environment';
import type { Settings } from '../../base/settings/settings';
import { oneLine } from '../../base/text/inert';
import { KeyDecoder } from './key-decoder';
import type { Input } from './keys';
import type { Size } from './screen';
import { mayLackPasteMarkers, UnmarkedPastes } from './unmarked-pastes';

/** The bell, and a desktop notification in the dialect that this terminal speaks. */
export function alertSequence(raw: string, { variables }: Environment, { bell, notifications }: Settings): string {
  const text = oneLine(raw, 200).replaceAll(';', ',');
  const speaks777 = variables.VTE_VERSION || /^(?:foot|rxvt)/.test(variables.TERM ?? '');
  const sequence = speaks777 ? `\x1b]777;notify;ctxdeck;${text}\x07` : `\x1b]9;ctxdeck: ${text}\x07`;
  const wrapped = variables.TMUX ? `\x1bPtmux;${sequence.replaceAll('\x1b', '\x1b\x1b')}\x1b\\` : sequence;
  return (notifications ? wrapped : '') + (bell ? '\x07' : '');
}

const ESCAPE_WAIT_MS = 12;
/** The title is saved. Then the alternate screen, no wrapping, bracketed paste, and keys such as Shift+Enter in a form of their own. */
const ENTER = '\x1b[22;2t\x1b[?1049h\x1b[?25l\x1b[?7l\x1b[?2004h\x1b[>4;1m\x1b[>5u';
const MOUSE_ON = '\x1b[?1000h\x1b[?1006h';
const LEAVE = '\x1b[?1006l\x1b[?1000l\x1b[<u\x1b[>4m\x1b[?2004l\x1b[?7h\x1b[m\x1b[?25h\x1b[?1049l\x1b]2;\x07\x1b[23;2t';
export const ASK_BACKGROUND = '\x1b]11;?\x07';
const FATAL_SIGNALS = { SIGINT: 2, SIGQUIT: 3, SIGTERM: 15 } as const;

export interface TerminalListener {
  onInput(events: Input[]): void;
  /** Whatever was on screen is gone, or has another size. */
  onReset(): void;
}

/** Owns the terminal's modes, and gives them back however the process ends. */
export class Terminal {
  isActive = false;
  /** It has been closed, so nobody will read what is printed. */
  isGone = false;
  #listener?: TerminalListener;
  #isLent = false;
  /** Input from before raw mode, in which the terminal has turned Enter into a line feed, may still be waiting. */
  #mayBeCooked = false;
  readonly #decoder = new KeyDecoder();
  readonly #pastes = mayLackPasteMarkers(process)
    ? new UnmarkedPastes((events) => this.#listener?.onInput(events))
    : undefined;
  #escapeTimer?: NodeJS.Timeout;

  constructor(private readonly usesMouse: boolean) {
    process.on('exit', () => this.leave());
  }

  get size(): Size {
    return { width: process.stdout.columns || 80, height: process.stdout.rows || 24 };
  }

  write(text: string): void {
    if (this.isActive) process.stdout.write(text);
  }

  enter(): void {
    this.isActive = true;
    process.stdin.setRawMode(true);
    this.#mayBeCooked = true;
    setImmediate(() => setImmediate(() => (this.#mayBeCooked = false)));
    this.write(ENTER + (this.usesMouse ? MOUSE_ON : ''));
  }

  leave(): void {
    if (!this.isActive) return;
    this.isActive = false;
    try {
      fs.writeSync(process.stdout.fd, LEAVE);
      process.stdin.setRawMode(false);
    } catch {
      // The terminal has gone, as after a hang-up.
    }
  }

  listen(listener: TerminalListener): void {
    this.#listener = listener;
    process.stdin.setEncoding('utf8').on('data', (input: string) => this.#onData(input));
    const onGone = (status: number) => () => {
      this.isGone = true;
      process.exit(status);
    };
    for (const stream of [process.stdin, process.stdout]) stream.on('error', onGone(1));
    process.stdin.on('end', onGone(1));
    process.on('SIGHUP', onGone(129));
    process.stdout.on('resize', () => listener.onReset());
    for (const [signal, number] of Object.entries(FATAL_SIGNALS)) {
      // A key that signals the program which has the terminal signals this one too.
      process.on(signal, () =>
        this.#isLent && (signal === 'SIGINT' || signal === 'SIGQUIT') ? undefined : process.exit(128 + number),
      );
    }
    if (process.platform === 'win32') return;
    process.on('SIGTSTP', () => this.background());
    process.on('SIGCONT', () => this.#isLent || this.#return());
  }

  async lend<T>(work: () => Promise<T>): Promise<T> {
    this.#isLent = true;
    process.stdin.pause();
    this.leave();
    try {
      return await work();
    } finally {
      this.#isLent = false;
      process.stdin.resume();
      this.#return();
    }
  }

  /** Stops the whole job, as the terminal itself would, so that a wrapper such as npx does not hold on to it. */
  background(wholeJob = false): void {
    if (process.platform === 'win32') return;
    this.leave();
    process.kill(wholeJob ? 0 : process.pid, wholeJob ? 'SIGTSTP' : 'SIGSTOP');
  }

  #return(): void {
    // After a stop that this process never saw, Node still believes that the terminal is raw.
    if (this.isActive) process.stdin.setRawMode(false);
    this.enter();
    this.#listener?.onReset();
  }

  #onData(input: string): void {
    clearTimeout(this.#escapeTimer);
    // On Windows, Node may send Alt and an arrow as Esc and that arrow, and the Esc would stop a turn.
    const keys = this.#pastes ? input.replace(/\x1b\x1b\[([A-D])/g, '\x1b[1;3$1') : input;
    this.#deliver(this.#decoder.decode(this.#mayBeCooked ? keys.replaceAll('\n', '\r') : keys));
    // The second step lets input that is already waiting arrive first.
    if (this.#decoder.isWaiting)
      this.#escapeTimer = setTimeout(
        () => setImmediate(() => this.#decoder.isWaiting && this.#deliver(this.#decoder.flush())),
        ESCAPE_WAIT_MS,
      );
  }

  #deliver(events: Input[]): void {
    if (this.#pastes) this.#pastes.push(events);
    else this.#listener?.onInput(events);
  }
}
