import { UserError } from '../../../base/errors';
import { formatLineCounts, plural } from '../../../base/text/format';
import { displayPath } from '../../../events/paths';
import type { Change } from '../../../store/index/fold';
import type { Needs as RewindNeeds } from '../../actions/rewind';
import { bodyOf, diff, plain } from '../../dialogs/dialog';
import { chronicleOf, MAKERS } from './list';

export type Needs = RewindNeeds;

const SHOWN_CHANGES = 200;

async function showDiffs({ viewer, status, dialogs }: Needs, changes: Change[]): Promise<void> {
  const session = viewer.current;
  const shown = changes.slice(-SHOWN_CHANGES);
  const diffs = await status.runJob('Reading the diff', () => session.thread().call('diffs', session.ref, shown));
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
  dialogs.open({ title: displayPath(session.cwd, changes[0]?.path ?? ''), note, body: bodyOf(...passages) });
}

export async function openItem(needs: Needs): Promise<void> {
  const { viewer, focus } = needs;
  const { conversation, thread, ref } = viewer.current;
  const item = chronicleOf(viewer.current).selected;
  if (item?.kind === 'file') return showDiffs(needs, await thread().call('changesTo', ref, item.file.path));
  if (item?.kind === 'change') return showDiffs(needs, [item.change]);
  const span = item?.kind === 'command' ? item.command : item?.kind === 'turn' ? item.prompt : undefined;
  if (!span) return;
  conversation.jumpTo(span.offset);
  focus.moveTo('conversation', false);
}

export async function revertItem(needs: Needs): Promise<void> {
  const { viewer } = needs;
  const item = chronicleOf(viewer.current).selected;
  const { revertFile } = await import('../../actions/rewind');
  if (item?.kind === 'change') return revertFile(needs, item.change.path, item.change.turn);
  if (item?.kind === 'file') return revertFile(needs, item.file.path);
  throw new UserError('Select a file first.');
}
