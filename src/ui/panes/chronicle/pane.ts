import { plural } from '../../../base/text/format';
import { hasFailed } from '../../../events/calls';
import type { FileTotals } from '../../../store/index/chronicle';
import { CHANGE_MARKS, outcomeOf, UNSEEN_CHANGES } from '../../../store/index/chronicle';
import type { Command } from '../../commands/command';
import type { Focus } from '../../focus';
import type { BoxContent } from '../../screen/boxes';
import type { Size } from '../../screen/screen';
import type { OpenSession } from '../../session/open-session';
import type { Viewer } from '../../session/viewer';
import { indented, listRows } from '../../text/list-rows';
import { pathRow } from '../../text/path-row';
import type { Row } from '../../text/row';
import { piece, rowOf, space, spread } from '../../text/row';
import { lineCounts } from '../../text/status';
import { leastContextRows } from '../context/pane';
import type { Pane } from '../pane';
import { listControls } from '../pane';
import { type ChronicleItem, chronicleOf } from './list';

interface Needs {
  viewer: Viewer;
  focus: Focus;
}

const KIND_ROLES = { create: 'added', edit: 'warning', delete: 'removed' } as const;
const WIDE = 60;

function fileRow({ kind, path, added, removed, doubt }: FileTotals, cwd: string, width: number, remark: string): Row {
  const mark = piece(`${CHANGE_MARKS[kind]}${doubt ? '?' : ' '}`, doubt ? 'muted' : KIND_ROLES[kind]);
  const counts = [...lineCounts(added, removed), piece(width > WIDE ? remark.padStart(18) : '', 'muted')];
  return [mark, ...pathRow(cwd, path, counts, width - mark.width)];
}

function itemRow(item: ChronicleItem, { cwd }: OpenSession, width: number): Row {
  switch (item.kind) {
    case 'file': {
      const { firstTurn: first, lastTurn: last } = item.file;
      if (item.turn !== undefined) return [space(1), ...fileRow(item.file, cwd, width - 1, item.maker ?? '')];
      return fileRow(item.file, cwd, width, first === last ? `turn ${last}` : `turns ${first}–${last}`);
    }
    case 'turn':
      return rowOf([`Turn ${item.turn} `, 'heading'], [item.prompt?.excerpt ?? '', 'muted']);
    case 'command': {
      const { command } = item;
      return spread(
        rowOf([' $ ', 'tool'], [command.description ?? command.command ?? '']),
        rowOf([hasFailed(command) ? outcomeOf(command) : '', 'error']),
        width,
      );
    }
    case 'caveat':
      return rowOf([`   ${width > UNSEEN_CHANGES.length + 3 ? UNSEEN_CHANGES : 'may have changed more'}`, 'muted']);
  }
}

function contentOf(session: OpenSession | undefined, size: Size, isSelecting: boolean): BoxContent {
  const title = rowOf(['Chronicle', 'title']);
  if (!session || !chronicleOf(session).isReady)
    return { title, rows: session && !session.failure ? indented([rowOf(['Indexing…', 'muted'])]) : [] };
  const { items, position, isByTurn } = chronicleOf(session);
  position.reveal(items.length, size.height);
  const rows = listRows(items, position, size, isSelecting, (item, width) => itemRow(item, session, width));
  return {
    title: [...title, piece(` · ${plural(session.index.files?.length ?? 0, 'file')}`, 'muted')],
    rows: items.length > 0 ? rows : indented([rowOf(['No files changed.', 'muted'])]),
    note: rowOf([isByTurn ? 'by turn' : 'by file', 'muted']),
  };
}

function keysOf({ viewer, focus }: Needs): Command[] {
  const { needsSession, needsIndex } = viewer;
  const list = () => chronicleOf(viewer.current);
  function open(): void {
    const { selected, selectedOffset } = list();
    if (selected?.kind === 'file') focus.moveTo('diff');
    else if (selectedOffset !== undefined) viewer.goTo(selectedOffset);
  }
  return [
    {
      scope: 'chronicle',
      keys: ['enter'],
      label: 'open',
      description: "Go into a file's diff, or to a turn or a command",
      disabled: needsIndex,
      run: open,
    },
    {
      scope: 'chronicle',
      keys: ['t'],
      label: () => (viewer.session && list().isByTurn ? 'by file' : 'by turn'),
      description: 'List by turn, with the commands that were run, or by file',
      disabled: needsSession,
      run: () => list().toggleByTurn(),
    },
    {
      scope: 'panes',
      keys: ['D'],
      slash: 'diff',
      description: 'Review what the session changed',
      disabled: needsSession,
      run: () => focus.moveTo('chronicle', false),
    },
    {
      scope: 'chronicle',
      slash: 'chronicle',
      description: 'List the files that the session changed',
      disabled: needsSession,
      run: () => focus.moveTo('chronicle', true),
    },
  ];
}

export function chroniclePane(needs: Needs): Pane {
  const { viewer, focus } = needs;
  const isSelecting = () => focus.pane === 'chronicle' || focus.pane === 'diff';
  let previewed: unknown;
  return {
    name: 'chronicle',
    column: 'right',
    width: (screen) => (screen >= 180 ? Math.round(0.27 * screen) : undefined),
    scopes: { chronicle: 'Chronicle' },
    keyScopes: ['chronicle', 'review'],
    commands: keysOf(needs),
    height(column) {
      const wanted = 2 + Math.max(1, viewer.session ? chronicleOf(viewer.session).items.length : 0);
      const spare = column.height - leastContextRows(column.height);
      return spare < 4 ? column.height : Math.min(wanted, spare);
    },
    beforeFrame() {
      const list = viewer.session && chronicleOf(viewer.session);
      if (list) list.isHeld = isSelecting();
      // What has no diff is shown in the conversation.
      const offset = focus.pane === 'chronicle' && !list?.diffScope ? list?.selectedOffset : undefined;
      if (offset !== undefined && offset !== previewed) viewer.session?.showTurn(offset);
      previewed = offset;
    },
    draw: (box) => box.show(contentOf(viewer.session, box.inside, isSelecting())),
    ...listControls(() => viewer.session && chronicleOf(viewer.session)),
  };
}
