import { UserError } from '../../base/errors';
import { formatDateTime, formatLineCounts, plural } from '../../base/text/format';
import { displayPath } from '../../events/paths';
import { endOf } from '../../events/record';
import { summaryMarkdown } from '../../events/summary-text';
import { callPassages } from '../../sessions/blocks';
import type { Change, Turn } from '../../store/index/fold';
import type { App } from '../app';
import { askText, awaitAnswer } from '../dialogs/ask';
import { bodyOf, type Dialog, DialogList, diff, plain } from '../dialogs/dialog';
import { showTurn } from '../panes/conversation/keys';
import { Editor } from '../text/editor';

async function findNext(app: App, direction: 1 | -1, includesSelected = false): Promise<void> {
  const session = app.current;
  const { conversation } = session;
  const { query, selectedBlock, transcript } = conversation;
  const selected =
    selectedBlock?.entries.find((entry) => entry.offset === conversation.landedOn) ?? selectedBlock?.entries[0];
  const start = selected && (direction > 0 || includesSelected ? endOf(selected) : selected.offset);
  const from = includesSelected && conversation.isFollowing ? transcript.size : (start ?? transcript.size);
  const offset = await app.runJob(`Searching for "${query}"`, () =>
    session.thread().call('find', session.ref, query, from, direction),
  );
  if (offset === undefined) return app.say(`"${query}" is not in this conversation.`, 'warning');
  if (direction > 0 ? offset < from : offset >= from)
    app.say(`The search went on from the ${direction > 0 ? 'start' : 'end'}.`, 'muted');
  conversation.jumpTo(offset);
}

export async function find(app: App, given: string): Promise<void> {
  const query = (
    given || (await askText(app, 'Search this conversation', 'text in prompts, replies or tools'))
  )?.trim();
  if (!query) return;
  app.current.conversation.query = query;
  app.focusOn('conversation');
  await findNext(app, -1, true);
}

export const findEarlier = (app: App): Promise<void> => findNext(app, -1);
export const findLater = (app: App): Promise<void> => findNext(app, 1);

/** A list of turns, oldest first, that a text box narrows by number or by prompt. */
export function turnPicker(
  turns: readonly Turn[],
  selected: number,
): Required<Pick<Dialog, 'input' | 'placeholder' | 'onInput'>> & { list: DialogList<Turn> } {
  const input = new Editor();
  const digits = String(turns.length).length;
  const list = new DialogList<Turn>(
    turns,
    ({ number, excerpt, time }) => ({
      left: [[`${String(number).padStart(digits)}  `, 'muted'], [excerpt]],
      right: [[time ? formatDateTime(time) : '', 'muted']],
      terms: [input.text.trim()],
    }),
    'No turn fits.',
  );
  list.position.index = Math.max(0, selected - 1);
  const onInput = () => {
    const text = input.text.trim().toLowerCase();
    list.items = turns.filter(({ number, excerpt }) => String(number) === text || excerpt.toLowerCase().includes(text));
    const numbered = list.items.findIndex(({ number }) => String(number) === text);
    list.position.index = numbered >= 0 ? numbered : Math.max(0, list.items.length - 1);
  };
  return { input, placeholder: 'search by number or by prompt', list, onInput };
}

export function turnNumbered(turns: readonly Turn[], given: string): Turn {
  const turn = turns[Number(given) - 1];
  if (!turn) throw new UserError(`There is no turn ${given}. This session has ${plural(turns.length, 'turn')}.`);
  return turn;
}

export async function goToTurn(app: App, given: string): Promise<void> {
  const session = app.current;
  const turns = await session.thread().call('turns', session.ref);
  const picker = turnPicker(turns, session.turnAt(session.conversation.offset) ?? 0);
  const turn = given
    ? turnNumbered(turns, given)
    : await awaitAnswer<Turn | undefined>(app, (answer) => ({
        title: 'Turns',
        ...picker,
        bindings: [{ keys: ['enter'], label: 'go to it', run: () => answer(picker.list.selected) }],
      }));
  if (!turn) return;
  showTurn(app, turn.offset);
  app.focusOn('conversation');
}

/** Reads the entry again, since the pane holds only the two ends of a very long one. */
export async function copy(app: App): Promise<void> {
  const session = app.current;
  const block = session.conversation.selectedBlock;
  const span =
    block?.kind === 'call' || block?.key.startsWith('call') || block?.key.startsWith('agent')
      ? block.entries.at(-1)
      : block?.entries[0];
  const entry =
    span && (await session.thread().call('entry', session.ref, { offset: span.offset, length: span.length }));
  let text = block && 'text' in block ? block.text : '';
  if (block?.kind === 'call') {
    text = callPassages(block.call, entry?.kind === 'callEnd' ? entry : undefined, session.cwd)
      .map((passage) => passage.text)
      .join('\n');
  } else if (entry?.kind === 'reply') text = block?.key.startsWith('reasoning') ? entry.reasoning : entry.text;
  else if (entry?.kind === 'compactionEnd') text = summaryMarkdown(entry.summary);
  else if (entry && 'text' in entry) text = entry.text || text;
  if (!text) throw new UserError('There is nothing here to copy.');
  await app.shell.copy(text);
  app.say(`Copied ${plural(text.split('\n').length, 'line')}.`);
}

const SHOWN_CHANGES = 200;
const MAKERS = { tool: '', agent: 'by a sub-agent', shell: 'by a command' };

async function showDiffs(app: App, changes: Change[]): Promise<void> {
  const session = app.current;
  const shown = changes.slice(-SHOWN_CHANGES);
  const diffs = await app.runJob('Reading the diff', () => session.thread().call('diffs', session.ref, shown));
  const turns = await session.thread().call('turns', session.ref);
  const passages = shown.flatMap(({ turn, added, removed, by }, at) => [
    plain(
      [`Turn ${turn}`, formatLineCounts(added, removed), MAKERS[by], turns[turn - 1]?.excerpt]
        .filter(Boolean)
        .join(' · '),
      'heading',
    ),
    diff(diffs[at]?.length ? diffs[at] : ['\\ No lines changed']),
  ]);
  const note =
    shown.length < changes.length
      ? `the last ${shown.length} of ${changes.length} changes`
      : plural(shown.length, 'change');
  app.openDialog({ title: displayPath(session.cwd, changes[0]?.path ?? ''), note, body: bodyOf(...passages) });
}

export async function openChronicleItem(app: App): Promise<void> {
  const { chronicle, conversation, thread, ref } = app.current;
  const item = chronicle.selected;
  if (item?.kind === 'file') return showDiffs(app, await thread().call('changesTo', ref, item.file.path));
  if (item?.kind === 'change') return showDiffs(app, [item.change]);
  const span = item?.kind === 'command' ? item.command : item?.kind === 'turn' ? item.prompt : undefined;
  if (!span) return;
  conversation.jumpTo(span.offset);
  app.focusOn('conversation', false);
}
