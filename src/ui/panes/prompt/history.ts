import type { Environment } from '../../../base/environment';
import { explain } from '../../../base/errors';
import { termsOf } from '../../../base/text/fold';
import { formatAge } from '../../../base/text/format';
import { ellipsize } from '../../../base/text/width';
import type { Hit } from '../../../search/hits';
import { locateSession } from '../../../store/home/layout';
import { DialogList } from '../../dialogs/dialog';
import type { Dialogs } from '../../dialogs/dialogs';
import type { Viewer } from '../../session/viewer';
import type { Shell } from '../../shell';
import { Editor } from '../../text/editor';
import type { Hits } from '../hits/hits';
import type { Prompting } from './prompting';

export interface Needs {
  environment: Environment;
  viewer: Viewer;
  dialogs: Dialogs;
  shell: Shell;
  prompting: Prompting;
  hits: Hits;
}

const MOST_HITS = 200;

interface EarlierPrompt {
  excerpt: string;
  /** The session's name, if it is another. */
  where?: string;
  time: number;
  id: string;
  offset: number;
}

/** Lists this session's prompts, newest first. Words find those of all sessions. The chosen one goes into the editor. */
export async function searchPrompts({ environment, viewer, dialogs, shell, prompting, hits }: Needs): Promise<void> {
  const { thread, ref } = viewer.current;
  const own: EarlierPrompt[] = (await thread().call('turns', ref)).reverse().map((turn) => ({ ...turn, id: ref.id }));
  const input = new Editor();
  const withoutRepeats = (prompts: EarlierPrompt[]) => {
    const seen = new Set(['']);
    return prompts.filter(({ excerpt }) => !seen.has(excerpt) && seen.add(excerpt));
  };
  const list = new DialogList(
    withoutRepeats(own),
    ({ excerpt, where, time }) => ({
      left: [[excerpt]],
      right: [[`${where ? `${ellipsize(where, 20)}  ` : ''}${time ? formatAge(time, Date.now()) : ''}`, 'muted']],
      terms: termsOf(input.text),
    }),
    'This session has no prompts yet. Words find those of all sessions.',
  );
  let controller = new AbortController();
  let searching: Promise<unknown> = Promise.resolve();
  function onInput(): void {
    controller.abort();
    const { signal } = (controller = new AbortController());
    Object.assign(list, { items: input.text.trim() ? [] : withoutRepeats(own), whenEmpty: '' });
    list.position.index = 0;
    const onHits = (found: Hit[]) => {
      const prompts = found.map((hit) => ({
        ...hit,
        time: hit.updatedAt,
        where: hit.id === ref.id ? undefined : hit.name,
      }));
      list.items = withoutRepeats(prompts.sort((a, b) => Number(b.id === ref.id) - Number(a.id === ref.id)));
      shell.requestPaint();
    };
    searching = hits
      .searcher()
      .then((searcher) => searcher.search(input.text, { onlyPrompts: true, limit: MOST_HITS, signal, onHits }))
      .then((outcome) => outcome && 'No prompt has these words.', explain)
      .then((whenEmpty = '') => {
        if (!signal.aborted) list.whenEmpty = whenEmpty;
        shell.requestPaint();
      });
  }
  const chosen = await dialogs.ask<EarlierPrompt | undefined>((answer) => ({
    title: 'Which earlier prompt?',
    isSmall: true,
    input,
    placeholder: 'words in a prompt of any session',
    list,
    onInput,
    onClose: () => controller.abort(),
    bindings: [
      {
        keys: ['enter', 'tab'],
        label: 'put it in the prompt',
        run: async () => answer(list.selected ?? (await searching.then(() => list.selected))),
      },
      { keys: ['ctrl+r'], run: () => list.position.moveTo(list.position.index + 1, list.items.length) },
    ],
  }));
  const source = chosen && locateSession(environment.home, chosen.id);
  const entry = source && (await thread().call('entry', source, chosen.offset));
  if (entry?.kind !== 'prompt') return;
  prompting.draft.editor.insert(entry.text);
  prompting.onInput();
}
