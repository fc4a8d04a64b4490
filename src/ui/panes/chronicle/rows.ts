import { plural } from '../../../base/text/format';
import { displayPath } from '../../../events/paths';
import { CHANGE_MARKS, outcomeOf, UNSEEN_CHANGES } from '../../../store/index/chronicle';
import type { Change } from '../../../store/index/fold';
import type { App } from '../../app';
import type { OpenSession } from '../../session/open-session';
import { type BoxContent, indented, listRows, type Size } from '../../text/box';
import { piece, type Row, rowOf, slice, space, spread, widthOf } from '../../text/row';
import { lineCounts } from '../../text/status';
import type { ChronicleItem } from './list';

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
      return [
        space(1),
        ...fileRow(
          item.change,
          cwd,
          width - 1,
          { tool: '', agent: 'by a sub-agent', shell: 'by a command' }[item.change.by],
        ),
      ];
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

export function chronicleBox(app: App, size: Size): BoxContent {
  const { session } = app;
  if (!session?.chronicle.isReady)
    return {
      title: rowOf(['Chronicle', 'title']),
      rows: session && !session.failure ? indented([rowOf(['Indexing…', 'muted'])]) : [],
    };
  const { items, position, isByTurn } = session.chronicle;
  const rows = listRows(items, position, size, app.focus === 'chronicle', (item, width) =>
    itemRow(item, session, width),
  );
  return {
    title: rowOf(['Chronicle', 'title'], [` · ${plural(session.index.files?.length ?? 0, 'file')}`, 'muted']),
    rows: items.length > 0 ? rows : indented([rowOf(['No files changed.', 'muted'])]),
    note: rowOf([isByTurn ? 'by turn' : 'by file', 'muted']),
  };
}
