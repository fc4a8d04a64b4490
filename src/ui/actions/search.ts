import type { Environment } from '../../base/environment';
import { explain, UserError } from '../../base/errors';
import { formatAge, plural } from '../../base/text/format';
import { ellipsize, padColumns } from '../../base/text/width';
import { parseQuery } from '../../search/query';
import { type Hit, Searcher } from '../../search/searcher';
import { locateSession } from '../../store/home/layout';
import { type Dialog, DialogList } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { Viewer } from '../session/viewer';
import type { Shell } from '../shell';
import { Editor } from '../text/editor';

export interface Needs {
  environment: Environment;
  viewer: Viewer;
  dialogs: Dialogs;
  shell: Shell;
}

const NAME_COLUMNS = 22;
const LEAD = 16;
const HINT = 'Filters: repo:api branch:main since:2w file:src/auth.ts';

/** Kept between searches, with the last query, so that going back to the hits is instant. */
let kept: { searcher: Searcher; query: string; tools: boolean } | undefined;

function lineOf({ name, turn, updatedAt, excerpt, range }: Hit) {
  const lead = range.start > LEAD + 1 ? `…${excerpt.slice(range.start - LEAD).toWellFormed()}` : excerpt;
  return {
    left: [[padColumns(ellipsize(name, NAME_COLUMNS), NAME_COLUMNS + 2), 'tool'], [lead]],
    right: [[`turn ${turn} ${formatAge(updatedAt, Date.now()).padStart(4)}`, 'muted']],
    terms: [excerpt.slice(range.start, range.end)],
  } satisfies ReturnType<DialogList<Hit>['lineOf']>;
}

export function searchAll({ environment, shell, dialogs, viewer }: Needs, given: string): void {
  const last = (kept ??= { searcher: new Searcher(environment), query: '', tools: false });
  const input = new Editor();
  const list = new DialogList<Hit>([], lineOf, HINT);
  let controller = new AbortController();
  let searching: Promise<unknown> = Promise.resolve();

  function search(): void {
    const hits: Hit[] = [];
    const show = (note: string, whenEmpty: string) => {
      Object.assign(list, { items: hits, whenEmpty });
      dialog.note = note;
      shell.requestPaint();
    };
    last.query = input.text;
    list.position.index = 0;
    controller = new AbortController();
    show(input.text.trim() && 'searching…', input.text.trim() ? '' : HINT);
    const onHits = (more: Hit[]) => show(`${hits.push(...more)} so far…`, '');
    searching = last.searcher.search(input.text, { tools: last.tools, signal: controller.signal, onHits }).then(
      (outcome) => {
        if (!outcome || !input.text.trim()) return;
        const unread =
          outcome.unreadable.length > 0 ? ` · ${plural(outcome.unreadable.length, 'session')} could not be read` : '';
        show(
          `${outcome.isComplete ? '' : 'the newest '}${plural(hits.length, 'hit')}${unread}`,
          last.tools ? 'Nothing found.' : 'Nothing found. Ctrl+T also searches tool input and output.',
        );
      },
      (error) => show('', explain(error)),
    );
  }

  async function open(): Promise<void> {
    if (!list.selected) await searching;
    const hit = list.selected;
    if (!hit) return;
    const ref = locateSession(environment.home, hit.id);
    if (!ref) throw new UserError('That session no longer exists.');
    dialogs.close();
    const { conversation } = await viewer.show(ref, 'conversation');
    conversation.query = parseQuery(input.text).phrase;
    conversation.jumpTo(hit.offset);
  }

  const toggleTools = () => {
    last.tools = !last.tools;
    search();
  };
  const dialog: Dialog = {
    get title() {
      return `Find in all sessions · ${last.tools ? 'messages and tools' : 'messages'}`;
    },
    input,
    placeholder: 'text to find',
    list,
    onInput: search,
    onClose: () => controller.abort(),
    bindings: [
      { keys: ['enter'], label: 'open', run: open },
      { keys: ['ctrl+t'], label: () => (last.tools ? 'messages only' : 'tools too'), run: toggleTools },
    ],
  };
  input.set(given || last.query);
  dialogs.open(dialog);
  search();
}
