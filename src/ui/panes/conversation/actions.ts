import { UserError } from '../../../base/errors';
import { fold } from '../../../base/text/fold';
import { plural } from '../../../base/text/format';
import { endOf } from '../../../events/record';
import { saidIn } from '../../../events/speech';
import { summaryMarkdown } from '../../../events/summary-text';
import { callPassages } from '../../../sessions/passages';
import { turnNumbered } from '../../../store/index/chronicle';
import type { Turn } from '../../../store/index/fold';
import type { Dialogs } from '../../dialogs/dialogs';
import { turnPicker } from '../../dialogs/turn-list';
import type { Focus } from '../../focus';
import type { Viewer } from '../../session/viewer';
import type { Shell } from '../../shell';
import type { StatusBar } from '../../status-bar';

export interface Needs {
  viewer: Viewer;
  focus: Focus;
  status: StatusBar;
  dialogs: Dialogs;
  shell: Shell;
}

async function findNext({ viewer, status }: Needs, direction: 1 | -1, includesSelected = false): Promise<void> {
  const session = viewer.current;
  const { conversation } = session;
  const { search: { query, terms } = { query: '', terms: [] }, selectedBlock, transcript } = conversation;
  const selected =
    selectedBlock?.entries.find((entry) => entry.offset === conversation.landedOn) ?? selectedBlock?.entries[0];
  const start = selected && (direction > 0 || includesSelected ? endOf(selected) : selected.offset);
  const from = includesSelected && conversation.isFollowing ? transcript.size : (start ?? transcript.size);
  const offset = await status.runJob(`Searching for "${query}"`, () =>
    session.thread().call('find', session.ref, terms, from, direction),
  );
  if (offset === undefined) return status.say(`"${query}" is not in this conversation.`, 'warning');
  if (direction > 0 ? offset < from : offset >= from)
    status.say(`The search went on from the ${direction > 0 ? 'start' : 'end'}.`, 'muted');
  conversation.jumpTo(offset);
}

export async function find(needs: Needs, given: string): Promise<void> {
  const { dialogs, viewer, focus } = needs;
  const query = (
    given || (await dialogs.askText('Search this conversation', 'text in prompts, replies or tools'))
  )?.trim();
  if (!query) return;
  viewer.current.conversation.search = { query, terms: [fold(query)] };
  focus.moveTo('conversation');
  await findNext(needs, -1, true);
}

export const findEarlier = (needs: Needs): Promise<void> => findNext(needs, -1);
export const findLater = (needs: Needs): Promise<void> => findNext(needs, 1);

export async function goToTurn({ viewer, dialogs, focus }: Needs, given: string): Promise<void> {
  const session = viewer.current;
  const turns = await session.thread().call('turns', session.ref);
  const picker = turnPicker(turns, session.turnAt(session.conversation.offset) ?? 0);
  const turn = given
    ? turnNumbered(turns, given)
    : await dialogs.ask<Turn | undefined>((answer) => ({
        title: 'Go to which turn?',
        ...picker,
        bindings: [{ keys: ['enter'], label: 'go to it', run: () => answer(picker.list.selected) }],
      }));
  if (!turn) return;
  session.showTurn(turn.offset);
  focus.moveTo('conversation');
}

/** Reads the entry again, since the pane holds only the two ends of a very long one. */
export async function copy({ viewer, shell, status }: Needs): Promise<void> {
  const session = viewer.current;
  const block = session.conversation.selectedBlock;
  const span = block?.tag === 'call' || block?.tag === 'agent' ? block.entries.at(-1) : block?.entries[0];
  const entry = span && (await session.thread().call('entry', session.ref, span.offset));
  let text = block && 'text' in block ? block.text : '';
  if (block?.kind === 'call') {
    text = callPassages(block.call, entry?.kind === 'callEnd' ? entry : undefined, session.cwd)
      .map((passage) => passage.text)
      .join('\n');
  } else if (entry?.kind === 'reply' && block?.tag !== 'run')
    text = block?.tag === 'reasoning' ? entry.reasoning : saidIn(entry);
  else if (entry?.kind === 'compactionEnd') text = summaryMarkdown(entry.summary);
  else if (entry && 'text' in entry && !['answer', 'run'].includes(block?.tag ?? '')) text = entry.text || text;
  if (!text) throw new UserError('There is nothing here to copy.');
  await shell.copy(text);
  status.say(`Copied ${plural(text.split('\n').length, 'line')}.`);
}
