import { plural } from '../../../base/text/format';
import { displayPath } from '../../../events/paths';
import { CHANGE_MARKS, outcomeOf, UNSEEN_CHANGES } from '../../../store/index/chronicle';
import type { Change } from '../../../store/index/fold';
import type { Command } from '../../commands/command';
import { lazily } from '../../commands/command';
import type { BoxContent } from '../../screen/boxes';
import type { Size } from '../../screen/screen';
import type { OpenSession } from '../../session/open-session';
import { indented, listRows } from '../../text/list-rows';
import { piece, type Row, rowOf, slice, space, spread, widthOf } from '../../text/row';
import { lineCounts } from '../../text/status';
import type { Pane } from '../pane';
import { listControls } from '../pane';
import type { Needs } from './actions';
import type { ChronicleItem } from './list';
import { chronicleOf, MAKERS } from './list';

const KIND_ROLES = { create: 'added', edit: 'warning', delete: 'removed' } as const;
const WIDE = 60;

/** A path that does not fit keeps its end, which has the file's name. */
function fileRow(
  { kind, path, added, removed, doubt }: Pick<Change, 'kind' | 'path' | 'added' | 'removed' | 'doubt'>,
  cwd: string,
  width: number,
  remark: string,
): Row {
  const right = [...lineCounts(added, removed), piece(width > WIDE && remark ? remark.padStart(18) : '', 'muted')];
  const name = [piece(displayPath(cwd, path))];
  const excess = widthOf(name) - (width - 3 - widthOf(right));
  const shown = excess > 0 ? [piece('…'), ...slice(name, excess + 1, widthOf(name))] : name;
  return spread(
    [piece(`${CHANGE_MARKS[kind]}${doubt ? '?' : ' '}`, doubt ? 'muted' : KIND_ROLES[kind]), ...shown],
    right,
    width,
  );
}

function itemRow(item: ChronicleItem, { cwd }: OpenSession, width: number): Row {
  switch (item.kind) {
    case 'file': {
      const { firstTurn: first, lastTurn: last } = item.file;
      return fileRow(item.file, cwd, width, first === last ? `turn ${last}` : `turns ${first}–${last}`);
    }
    case 'turn':
      return rowOf([`Turn ${item.turn} `, 'heading'], [item.prompt?.excerpt ?? '', 'muted']);
    case 'change':
      return [space(1), ...fileRow(item.change, cwd, width - 1, MAKERS[item.change.by])];
    case 'command': {
      const { command } = item;
      return spread(
        rowOf([' $ ', 'tool'], [command.command ?? '']),
        rowOf([outcomeOf(command), command.ok && !command.exitCode ? 'muted' : 'error']),
        width,
      );
    }
    case 'caveat':
      return rowOf([`   ${width > UNSEEN_CHANGES.length + 3 ? UNSEEN_CHANGES : 'may have changed more'}`, 'muted']);
  }
}

function contentOf(session: OpenSession | undefined, size: Size, isFocused: boolean): BoxContent {
  const title = rowOf(['Chronicle', 'title']);
  if (!session || !chronicleOf(session).isReady)
    return { title, rows: session && !session.failure ? indented([rowOf(['Indexing…', 'muted'])]) : [] };
  const { items, position, isByTurn } = chronicleOf(session);
  position.reveal(items.length, size.height);
  const rows = listRows(items, position, size, isFocused, (item, width) => itemRow(item, session, width));
  return {
    title: [...title, piece(` · ${plural(session.index.files?.length ?? 0, 'file')}`, 'muted')],
    rows: items.length > 0 ? rows : indented([rowOf(['No files changed.', 'muted'])]),
    note: rowOf([isByTurn ? 'by turn' : 'by file', 'muted']),
  };
}

function keysOf(needs: Needs): Command[] {
  const { viewer, focus } = needs;
  const { needsSession, needsIndex } = viewer;
  const actions = lazily(() => import('./actions'), needs);
  return [
    {
      scope: 'chronicle',
      keys: ['enter'],
      label: 'open',
      description: "Show a file's diff, or go to a turn or a command",
      disabled: needsIndex,
      run: actions('openItem'),
    },
    {
      scope: 'chronicle',
      keys: ['t'],
      label: () => (viewer.session && chronicleOf(viewer.session).isByTurn ? 'by file' : 'by turn'),
      description: 'List by turn, with the commands that were run, or by file',
      disabled: needsSession,
      run: () => chronicleOf(viewer.current).toggleByTurn(),
    },
    {
      scope: 'chronicle',
      keys: ['v'],
      label: 'revert',
      description: 'Revert the file to before a turn',
      disabled: needsIndex,
      run: actions('revertItem'),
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
  return {
    name: 'chronicle',
    column: 'right',
    scopes: { chronicle: 'Chronicle' },
    commands: keysOf(needs),
    draw: (box) => box.show(contentOf(viewer.session, box.inside, focus.pane === 'chronicle')),
    ...listControls(() => viewer.session && chronicleOf(viewer.session)),
  };
}
