import type { Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import type { Settings } from '../../base/settings/settings';
import type { Thread } from '../../base/threads';
import { startThread } from '../../base/threads';
import type { SessionRef } from '../../store/home/layout';
import { sessionRef } from '../../store/home/layout';
import { bodyOf, plain } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { Focus } from '../focus';
import type { CatalogNotice } from '../panes/sessions/catalog.worker';
import type { Picker } from '../panes/sessions/picker';
import type { Shell } from '../shell';
import type { StatusBar } from '../status-bar';
import type { BlockView } from '../text/block-view';
import { blockView } from '../text/block-view';
import type { BlockContext } from '../text/blocks';
import { Highlighter } from '../text/highlighter';
import type { Highlight } from '../text/markdown';
import { OpenSession } from './open-session';
import type { SessionService } from './session.worker';

/** A session that a held key only passes over is not indexed. */
const INDEX_AFTER_MS = 40;

interface Needs {
  environment: Environment;
  settings: Settings;
  picker: Picker;
  focus: Focus;
  dialogs: Dialogs;
  status: StatusBar;
  shell: Shell;
}

/** Decides which session the panes show: the one that is selected, or the one that is being worked in. */
export class Viewer {
  session?: OpenSession;
  /** The sessions that this process is changing just now. It is no surprise if one of them goes. */
  changing: readonly string[] = [];
  /** The conversation shows prompts and answers alone. */
  isBrief = false;
  readonly highlight: Highlight;
  #isStarted = false;
  #thread?: Thread<SessionService>;

  constructor(private readonly needs: Needs) {
    this.highlight = new Highlighter(needs.shell.requestPaint).lookUp;
  }

  /** For commands that are disabled without a session. */
  get current(): OpenSession {
    if (!this.session) throw new UserError('No session is selected.');
    return this.session;
  }

  readonly needsSession = (): string | undefined => (this.session ? undefined : 'No session is selected.');

  readonly needsIndex = (): string | undefined =>
    this.needsSession() ?? (this.session?.index.view ? undefined : 'The session is still being indexed.');

  /** Starts to follow the store and the selection. */
  start(): void {
    const { environment, settings, picker, status, shell } = this.needs;
    const onNotice = (notice: CatalogNotice) => this.#onNotice(notice);
    picker.start(environment, settings, { onChange: shell.requestPaint, onNotice, onFailure: status.fail });
    this.#isStarted = true;
    shell.requestPaint();
  }

  /** Shows the selected session in the other panes. */
  previewSelection(): void {
    const { environment, picker, focus } = this.needs;
    const summary = picker.selected?.summary;
    if (!this.#isStarted && !this.session) return;
    if (!picker.isSettled || (!picker.selected && picker.listing.remaining > 0)) return;
    const ref = summary && sessionRef(environment.home, summary.id, summary.flat);
    // Only `show` puts another session under someone who is working in this one.
    if (this.session && ref?.id !== this.session.ref.id && focus.pane !== 'sessions') return;
    this.open(ref, INDEX_AFTER_MS);
    if (this.session) this.session.summary = summary;
  }

  /** Selects a session and shows it, at once. */
  async show(ref: SessionRef, pane = this.needs.focus.pane): Promise<OpenSession> {
    const revealed = this.needs.picker.reveal(ref.id);
    this.open(ref);
    const session = this.current;
    this.needs.focus.moveTo(pane);
    await revealed;
    return session;
  }

  /** Shows a session without selecting it. */
  peek(ref: SessionRef): OpenSession {
    const { picker, status, shell } = this.needs;
    this.open(ref, INDEX_AFTER_MS);
    const session = this.current;
    if (!session.summary)
      picker.summaryOf(ref.id).then((summary) => {
        session.summary ??= summary;
        shell.requestPaint();
      }, status.fail);
    return session;
  }

  /** Moves the focus to the entry at this offset of the shown session. */
  goTo(offset: number): void {
    this.isBrief = false;
    this.current.showTurn(offset);
    this.needs.focus.moveTo('conversation', false);
  }

  open(ref: SessionRef | undefined, indexAfterMs = 0): void {
    if (ref?.log === this.session?.ref.log) return;
    this.session?.close();
    this.session = ref && new OpenSession(ref, () => this.#startedThread(), this.needs.shell.requestPaint);
    this.session?.follow(indexAfterMs);
  }

  /** Lays out blocks of the conversation, or of a dialog about it. */
  readonly blockView = (width: number, height: number, outputs: BlockContext['outputs'] = {}): BlockView => {
    const { session } = this;
    const context = {
      width,
      now: Date.now(),
      cwd: session?.cwd ?? '',
      isLive: session?.summary?.activity !== 'idle' && Boolean(session?.summary?.holders.length),
      turnAt: (offset: number) => session?.turnAt(offset),
      costs: session?.costs,
      highlight: this.highlight,
      outputs,
    };
    return blockView(context, height);
  };

  #startedThread(): Thread<SessionService> {
    if (!this.#thread) {
      this.#thread = startThread<SessionService>('session');
      this.#thread.call('start', this.needs.environment).catch(this.needs.status.fail);
    }
    return this.#thread;
  }

  #onNotice(notice: CatalogNotice): void {
    const { picker, status, shell } = this.needs;
    if (notice.kind === 'alert') {
      shell.alert(notice.text);
      if (!notice.id || notice.id !== this.session?.ref.id) status.say(notice.text, 'warning');
    } else if (notice.kind === 'gone') {
      picker.marked.delete(notice.id);
      if (notice.id === this.session?.ref.id && !this.changing.includes(notice.id)) this.#leaveLost(this.session);
    }
  }

  /** The panes are about to show another session. Keys meant for this one must not land there, so only Esc goes on. */
  #leaveLost({ name }: OpenSession): void {
    const { focus, dialogs, status } = this.needs;
    const text = `"${name}" was removed from the store.`;
    const wasInside = focus.pane !== 'sessions' || dialogs.top;
    dialogs.closeAll();
    focus.moveTo('sessions', false);
    const bindings = [{ keys: ['q'], run: () => {} }];
    if (wasInside) dialogs.open({ title: 'The session is gone', isSmall: true, body: bodyOf(plain(text)), bindings });
    else status.say(text, 'warning');
  }
}
