import type { Environment } from '../../../base/environment';
import { explain, UserError } from '../../../base/errors';
import { termsOf } from '../../../base/text/fold';
import { plural } from '../../../base/text/format';
import { parseQuery } from '../../../search/query';
import type { Hit, Searcher } from '../../../search/searcher';
import type { SessionRef } from '../../../store/home/layout';
import { locateSession } from '../../../store/home/layout';
import type { Focus } from '../../focus';
import type { Viewer } from '../../session/viewer';
import type { Shell } from '../../shell';
import type { StatusBar } from '../../status-bar';
import { Editor } from '../../text/editor';
import { ListPosition } from '../../text/scroll';
import type { Picker } from '../sessions/picker';

export interface Needs {
  environment: Environment;
  picker: Picker;
  viewer: Viewer;
  focus: Focus;
  status: StatusBar;
  shell: Shell;
}

/** A search of all sessions. It is kept with its query, so that going back to the hits is instant. */
export class Hits {
  readonly input = new Editor();
  readonly position = new ListPosition();
  items: Hit[] = [];
  hasTools = false;
  note = '';
  /** Why there are no hits. */
  whenEmpty = '';
  #searcher?: Promise<Searcher>;
  #controller = new AbortController();
  #searching: Promise<unknown> = Promise.resolve();
  /** Where the user was before. */
  #origin: { pane: string; ref?: SessionRef } = { pane: 'sessions' };
  #previewed?: Hit;

  constructor(private readonly needs: Needs) {
    needs.focus.onMove(() => needs.focus.pane === 'hits' || this.#controller.abort());
  }

  get selected(): Hit | undefined {
    return this.items[this.position.index];
  }

  /** The store's one searcher, which other searches share. */
  searcher(): Promise<Searcher> {
    return (this.#searcher ??= import('../../../search/searcher').then(
      ({ Searcher }) => new Searcher(this.needs.environment),
    ));
  }

  open(given: string): void {
    const { focus, viewer } = this.needs;
    const isResumed = !given && this.items.length > 0;
    this.#origin = { pane: focus.pane, ref: viewer.session?.ref };
    this.#previewed = undefined;
    if (given) this.input.set(given);
    focus.moveTo('hits', false);
    this.search(isResumed ? this.selected : undefined);
  }

  /** `kept` stays selected if it is found again. */
  search(kept?: Hit): void {
    const { text } = this.input;
    const { signal } = (this.#controller = new AbortController());
    let wanted = kept;
    const show = (items: Hit[], note: string, whenEmpty = '') => {
      // A phrase that is found late goes in above the selection.
      wanted = this.position.index > 0 && this.items.length > 0 ? this.selected : wanted;
      const at = items.findIndex(({ id, offset }) => id === wanted?.id && offset === wanted.offset);
      Object.assign(this, { items, note, whenEmpty });
      this.position.index = Math.max(0, at);
      this.needs.shell.requestPaint();
    };
    this.items = [];
    show([], text.trim() && 'searching…');
    const onHits = (hits: Hit[]) => show(hits, `${hits.length} so far…`);
    this.#searching = this.searcher()
      .then((searcher) => searcher.search(text, { tools: this.hasTools, signal, onHits }))
      .then(
        (outcome) => {
          if (!outcome || !text.trim()) return;
          const { isComplete, unreadable } = outcome;
          const unread = unreadable.length > 0 ? ` · ${plural(unreadable.length, 'session')} could not be read` : '';
          show(
            this.items,
            `${isComplete ? '' : 'the newest '}${plural(this.items.length, 'hit')}${unread}`,
            this.hasTools ? 'Nothing found.' : 'Nothing found. Ctrl+T also searches tool input and output.',
          );
        },
        (error) => show([], '', explain(error)),
      );
  }

  /** Shows the selected hit in its place, in the conversation pane. */
  preview(): SessionRef | undefined {
    const { environment, viewer } = this.needs;
    const hit = this.selected;
    if (!hit || hit === this.#previewed) return hit && viewer.session?.ref;
    const ref = locateSession(environment.home, hit.id);
    if (!ref) return undefined;
    this.#previewed = hit;
    const { conversation } = viewer.peek(ref);
    const { text: query } = parseQuery(this.input.text);
    conversation.search = query ? { query, terms: termsOf(query) } : undefined;
    conversation.jumpTo(hit.offset);
    return ref;
  }

  async goToSelected(): Promise<void> {
    if (!this.selected) await this.#searching;
    if (!this.selected) return;
    const ref = this.preview();
    if (!ref) throw new UserError('That session no longer exists.');
    await this.needs.viewer.show(ref, 'conversation');
  }

  close(): void {
    const { focus, viewer } = this.needs;
    const { pane, ref } = this.#origin;
    if (this.#previewed) viewer.open(undefined);
    viewer.open(ref);
    focus.moveTo(ref ? pane : 'sessions');
  }
}
