import { formatBytes, plural } from '../../../base/text/format';
import type { BoxContent } from '../../screen/boxes';
import type { Size } from '../../screen/screen';
import { inputRow } from '../../text/input-row';
import type { ListedRow } from '../../text/list-rows';
import { groupedRows, indented } from '../../text/list-rows';
import type { Row } from '../../text/row';
import { piece, rowOf } from '../../text/row';
import type { Pane } from '../pane';
import { type KeyNeeds, sessionsKeys } from './keys';
import { isEmptySession } from './listing';
import { groupOf, heightOf, listRowsOf, type RowNeeds, sessionTable } from './rows';

type Needs = KeyNeeds & RowNeeds;

function footOf({ picker, viewer: { session } }: Needs): Row {
  if (picker.marked.size > 0) return rowOf([`${picker.marked.size} marked`, 'key']);
  if (!session?.summary) return [];
  const turns = session.index.view ? plural(session.index.view.turnOffsets.length, 'turn') : '… turns';
  return rowOf([`${formatBytes(session.summary.bytes)} · ${turns}`, 'muted']);
}

function contentOf(needs: Needs, { width, height }: Size): BoxContent & { lines: ListedRow[] } {
  const { picker, focus } = needs;
  const { listing, filter, position, isSearching } = picker;
  const isFocused = focus.pane === 'sessions';
  const input = inputRow(picker.search, width - 4, '');
  const table = isFocused && focus.isZoomed ? sessionTable(needs, width - 2) : undefined;
  const head = [
    ...(isSearching || filter.query ? [[piece(' / ', 'key'), ...input.row]] : []),
    ...(table ? indented([table.head]) : []),
  ];
  const [now, isGrouped] = [Date.now(), filter.sort === 'relevance' && !filter.query.trim()];
  const list = groupedRows(position, { width, height: height - head.length }, isFocused, {
    count: listing.total,
    itemAt: (index) => picker.rowAt(index),
    isSelected: (row) => row === picker.selected,
    groupOf: ({ summary }) =>
      isGrouped && summary && !(picker.filter.showsEmpty && isEmptySession(summary))
        ? groupOf(summary, now)
        : undefined,
    headingOf: (group) => rowOf([group, group === 'Needs you' ? 'warning' : 'group']),
    heightOf,
    rowsOf: (row) => table?.rowsOf(row) ?? listRowsOf(row, needs, width - 2),
  });
  const lines: ListedRow[] = [...head.map((row) => ({ row })), ...list];
  const isBlank = listing.total === 0 && listing.remaining === 0;
  const blank = isBlank ? indented([rowOf([filter.query ? 'No session matches.' : 'No sessions here.', 'muted'])]) : [];
  const scope = [filter.sort.replace('-', ' '), filter.onlyHere && 'here'].filter(Boolean).join(' · ');
  return {
    lines,
    title: rowOf([`Sessions ${listing.sessionCount}`, 'title'], [` · ${scope}`, 'muted']),
    rows: [...lines.map(({ row }) => row), ...blank],
    foot: footOf(needs),
    note: rowOf([
      listing.remaining > 0 ? 'loading…' : listing.total > 0 ? `${position.index + 1}/${listing.total}` : '',
      'muted',
    ]),
    caret: isSearching ? { x: 3 + input.caret, y: 0 } : undefined,
  };
}

export function sessionsPane(needs: Needs): Pane {
  const { picker, focus } = needs;
  const move = (steps: number) => picker.moveTo(picker.position.index + steps);
  const onInput = () => picker.setFilter({ query: picker.search.text });
  let shown: ListedRow[] = [];
  focus.onMove(() => {
    picker.isSearching = false;
  });
  return {
    name: 'sessions',
    column: 'left',
    scopes: { sessions: 'Sessions', filter: 'Session search' },
    commands: sessionsKeys(needs),
    draw(box) {
      const content = contentOf(needs, box.inside);
      shown = content.lines;
      box.show(content);
    },
    move,
    pageRows: () => picker.position.visible,
    // The wheel must not take the session from under someone who is working in it.
    wheel: (direction) => focus.pane === 'sessions' && move(direction),
    click(row) {
      const index = shown[row]?.index;
      if (index !== undefined) picker.moveTo(index);
      else if (row === 0 && picker.filter.query) picker.isSearching = true;
    },
    textBox: () => (picker.isSearching ? { scope: 'filter', editor: picker.search, onInput } : undefined),
  };
}
