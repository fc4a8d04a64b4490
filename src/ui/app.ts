import type { Environment } from '../base/environment';
import { Cancelled, explain, UserError } from '../base/errors';
import type { Settings } from '../base/settings/settings';
import type { Role } from '../base/text/roles';
import { startThread, type Thread } from '../base/threads';
import { providerOf } from '../model/provider';
import { type SessionRef, sessionRef } from '../store/home/layout';
import type { ContextUse } from '../store/index/gauge';
import type { LimitSources } from '../store/index/models';
import { type Limit, limitOf } from '../store/index/models';
import { bodyOf, type Dialog, noteShown, plain } from './dialogs/dialog';
import type { Viewport } from './panes/conversation/conversation';
import { Prompting } from './panes/prompt/prompting';
import type { CatalogNotice } from './panes/sessions/catalog.worker';
import type { Listing } from './panes/sessions/listing';
import { Picker } from './panes/sessions/picker';
import { OpenSession } from './session/open-session';
import type { SessionService } from './session/session.worker';
import { Highlighter } from './text/highlighter';

export const PANES = ['picker', 'conversation', 'prompt', 'gauge', 'chronicle'] as const;
export type Pane = (typeof PANES)[number];

/** What the state needs from the terminal. */
export interface Shell {
  requestPaint(): void;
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

/** How much each part of the screen shows. */
export interface Metrics {
  pickerRows: number;
  chronicleRows: number;
  heaviestRows: number;
  dialogRows: number;
  conversation: Viewport;
  /** Absent if the screen is too small to show the dialog. */
  dialogBody?: Viewport;
  /** The room for a small dialog's title. */
  titleColumns: number;
}

export interface Job {
  label: string;
  /** It has taken long enough to be worth showing. */
  isSlow: boolean;
  /** It has taken so long that keys no longer wait for it. */
  isLong: boolean;
  signal: AbortSignal;
  cancel(): void;
}

const MESSAGE_MS = 8000;
const SLOW_JOB_MS = 120;
const LONG_JOB_MS = 700;

/** The state of the dashboard. Commands change it, and the view draws it. */
export class App {
  focus: Pane = 'picker';
  isZoomed = false;
  readonly picker: Picker;
  session?: OpenSession;
  readonly prompting = new Prompting(this);
  readonly dialogs: Dialog[] = [];
  message?: { text: string; role: Role };
  /** Long work that the user is waiting for. */
  job?: Job;
  /** The sessions that each change of this run touched, oldest first. */
  readonly changes: string[][] = [];
  /** The sessions that are being changed just now. */
  changing: string[] = [];
  metrics: Metrics = {
    pickerRows: 1,
    chronicleRows: 1,
    heaviestRows: 1,
    dialogRows: 1,
    titleColumns: 0,
    conversation: { height: 1, heightOf: () => 1 },
  };
  readonly changed = (): void => this.shell.requestPaint();
  readonly fail = (error: unknown): void => this.say(explain(error), error instanceof Cancelled ? 'muted' : 'error');
  readonly highlighter = new Highlighter(this.changed);
  #sessionThread?: Thread<SessionService>;
  #messageTimer?: NodeJS.Timeout;
  isStarted = false;

  constructor(
    readonly environment: Environment,
    readonly settings: Settings,
    readonly shell: Shell,
    listing: Listing,
    first?: SessionRef,
  ) {
    const listener = {
      onChange: this.changed,
      onNotice: (notice: CatalogNotice) => this.#onNotice(notice),
      onFailure: this.fail,
    };
    this.picker = new Picker(listing, listener, first?.id);
    if (first) this.#open(first);
  }

  get dialog(): Dialog | undefined {
    return this.dialogs.at(-1);
  }

  /** For commands that are disabled without a session. */
  get current(): OpenSession {
    if (!this.session) throw new UserError('No session is selected.');
    return this.session;
  }

  get limitSources(): LimitSources {
    return { limits: this.settings.limits, provider: providerOf(this.environment, this.prompting.state?.model) };
  }

  limitFor(use: ContextUse): Limit | undefined {
    return limitOf(use, this.limitSources);
  }

  /** Starts all that the first frame can do without. */
  start(): void {
    this.isStarted = true;
    this.picker.start(this.environment, this.settings);
    this.session?.follow();
  }

  /** Brings the state in line with the selection and the screen. False if it needs another frame to finish. */
  settle(metrics: Metrics): boolean {
    this.metrics = metrics;
    const { picker, dialog } = this;
    picker.position.reveal(picker.listing.total, metrics.pickerRows);
    dialog?.list?.position.reveal(dialog.list.items.length, metrics.dialogRows);
    if (dialog && metrics.dialogBody) noteShown(dialog, metrics.dialogBody);
    const { session } = this;
    if (!session) return true;
    session.chronicle.position.reveal(session.chronicle.items.length, metrics.chronicleRows);
    session.heaviestPosition.reveal(session.index.heaviest?.length ?? 0, metrics.heaviestRows);
    session.index.want('heaviest', this.focus === 'gauge' && this.isZoomed);
    session.index.want('activity', session.chronicle.isByTurn);
    if (session.failure) return true;
    Object.assign(session.conversation, {
      cwd: session.cwd,
      isLive: Boolean(session.summary?.holders.length),
      overlay: this.prompting.overlay,
    });
    try {
      return session.conversation.settle(metrics.conversation);
    } catch (error) {
      session.fail(error);
      return true;
    }
  }

  /** Uses the time after a key to prepare for the next. */
  readAhead(): void {
    if (this.focus === 'conversation' && !this.dialog) this.session?.readAhead();
  }

  /** Shows the selected session in the other panes. */
  previewSelection(): void {
    const { selected, isSettled, listing } = this.picker;
    const summary = selected?.summary;
    if (!isSettled || (!selected && listing.remaining > 0)) return;
    const ref = summary && sessionRef(this.environment.home, summary.id, summary.flat);
    // Only `show` puts another session under someone who is working in this one.
    if (this.session && ref?.id !== this.session.ref.id && this.focus !== 'picker') return;
    if (ref?.log !== this.session?.ref.log) this.#open(ref);
    if (this.session) this.session.summary = summary;
  }

  /** Selects a session and shows it, at once. */
  async show(ref: SessionRef, focus: Pane = this.focus): Promise<OpenSession> {
    const revealed = this.picker.reveal(ref.id);
    if (ref.log !== this.session?.ref.log) this.#open(ref);
    const session = this.current;
    this.focusOn(focus);
    await revealed;
    return session;
  }

  focusOn(pane: Pane, isZoomed = this.isZoomed): void {
    this.focus = pane;
    this.isZoomed = isZoomed;
    this.picker.isSearching = false;
    if (pane === 'prompt') this.prompting.recoverDraft();
    this.changed();
  }

  openDialog(dialog: Dialog): void {
    this.dialogs.push(dialog);
    this.changed();
  }

  closeDialog(dialog = this.dialog): void {
    if (!dialog || !this.dialogs.includes(dialog)) return;
    this.dialogs.splice(this.dialogs.indexOf(dialog), 1);
    dialog.onClose?.();
    this.changed();
  }

  say(text: string, role: Role = 'ok'): void {
    this.message = { text, role };
    clearTimeout(this.#messageTimer);
    this.#messageTimer = setTimeout(() => this.dismissMessage(), MESSAGE_MS).unref();
    this.changed();
  }

  dismissMessage(): void {
    this.message = undefined;
    this.changed();
  }

  /**
   * Runs long work with its progress in the footer, where Esc cancels it. After a cancel, only work that `stopsItself` is
   * waited for. With `holdsKeys`, keys typed ahead wait for its end however long it takes.
   */
  async runJob<T>(
    label: string,
    work: (job: Job) => Promise<T>,
    { stopsItself = false, holdsKeys = false } = {},
  ): Promise<T> {
    this.job?.cancel();
    const controller = new AbortController();
    const job = { label, isSlow: false, isLong: false, signal: controller.signal, cancel: () => controller.abort() };
    this.job = job;
    const after = (ms: number, flag: 'isSlow' | 'isLong') =>
      setTimeout(() => {
        job[flag] = true;
        this.changed();
      }, ms);
    const timers = [after(SLOW_JOB_MS, 'isSlow'), holdsKeys ? undefined : after(LONG_JOB_MS, 'isLong')];
    try {
      if (stopsItself) return await work(job);
      const cancelled = new Promise<never>((_resolve, reject) =>
        job.signal.addEventListener('abort', () => reject(new Cancelled())),
      );
      return await Promise.race([work(job), cancelled]);
    } finally {
      for (const timer of timers) clearTimeout(timer);
      if (this.job === job) this.job = undefined;
      this.changed();
    }
  }

  #open(ref: SessionRef | undefined): void {
    this.session?.close();
    this.session = ref && new OpenSession(ref, () => this.#thread(), this.changed);
    if (this.isStarted) this.session?.follow();
  }

  #thread(): Thread<SessionService> {
    if (!this.#sessionThread) {
      this.#sessionThread = startThread<SessionService>('session');
      this.#sessionThread.call('start', this.environment).catch(this.fail);
    }
    return this.#sessionThread;
  }

  #onNotice(notice: CatalogNotice): void {
    if (notice.kind === 'alert') {
      this.shell.alert(notice.text);
      if (notice.id !== this.session?.ref.id) this.say(notice.text, 'warning');
    } else if (notice.kind === 'gone') {
      this.picker.marked.delete(notice.id);
      if (notice.id === this.session?.ref.id && !this.changing.includes(notice.id))
        this.#leaveLostSession(this.session);
    }
  }

  /** The panes are about to show another session. Keys meant for this one must not land there, so only Esc goes on. */
  #leaveLostSession({ name }: OpenSession): void {
    const text = `"${name}" was removed from the store.`;
    const wasInside = this.focus !== 'picker' || this.dialog;
    while (this.dialog) this.closeDialog();
    this.focusOn('picker', false);
    if (!wasInside) this.say(text, 'warning');
    else
      this.openDialog({
        title: 'The session is gone',
        isSmall: true,
        body: bodyOf(plain(text)),
        bindings: [{ keys: ['q'], run: () => {} }],
      });
  }
}
