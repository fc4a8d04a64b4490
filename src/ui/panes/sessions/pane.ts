import type { Settings } from '../../../base/settings/settings';
import { formatAge, formatBytes, formatTokens, plural } from '../../../base/text/format';
import type { Marked } from '../../../base/text/roles';
import { type SessionSummary, shareOf, statusOf } from '../../../store/catalog/summary';
import type { BoxContent } from '../../screen/boxes';
import type { Size } from '../../screen/screen';
import { inputRow } from '../../text/input-row';
import { indented, listRow } from '../../text/list-rows';
import { highlighted, piece, type Row, rowOf, space, spread } from '../../text/row';
import { percent, placeText, STATUS_LOOKS, shareRole } from '../../text/status';
import type { Pane } from '../pane';
import type { Prompting } from '../prompt/prompting';
import type { KeyNeeds } from './keys';
import { sessionsKeys } from './keys';
import type { PickerRow } from './listing';

interface Needs extends KeyNeeds {
  settings: Settings;
  prompting: Prompting;
}

const ROWS_PER_SESSION = 2;
/** The search box. */
const HEAD_ROWS = 1;
const MATCH_LEAD = 10;

/** Where the session is or, if the match is in a field that the row does not show, that field. */
function detailOf(summary: SessionSummary, terms: string[] | undefined, width: number): string {
  const place = placeText(summary, width < 46);
  const hidden = terms?.find((term) => !`${summary.name}\n${place}`.toLowerCase().includes(term));
  const field =
    hidden &&
    [summary.repository, summary.firstPrompt, summary.cwd, summary.id].find((text) =>
      text?.toLowerCase().includes(hidden),
    );
  if (!field) return place;
  const start = field.toLowerCase().indexOf(hidden) - MATCH_LEAD;
  return start > 0 ? `…${field.slice(start)}` : field;
}

function useOf(summary: SessionSummary, { viewer: { session }, settings, prompting }: Needs): Marked {
  // The open session has been counted properly.
  const use = summary.id === session?.ref.id && summary.hasPrompt ? session.index.use : undefined;
  const known = use ? { ...summary, tokens: use.used, model: use.model, loggedLimit: use.loggedLimit } : summary;
  const isEstimated = use?.estimated ?? summary.isEstimated;
  const share = shareOf(known, prompting.limitSources);
  if (share !== undefined) return [percent(share, isEstimated), shareRole(share, settings) ?? 'muted'];
  return [known.tokens === undefined ? '' : `${isEstimated ? '~' : ''}${formatTokens(known.tokens)}`, 'muted'];
}

function sessionRows({ summary, terms }: PickerRow, needs: Needs, width: number): Row[] {
  const { picker } = needs;
  const { session } = needs.viewer;
  if (!summary) {
    const fold = picker.filter.showsEmpty ? '▾' : '▸';
    return [rowOf([`${fold} ${plural(picker.listing.emptyCount, 'session')} with no prompt`, 'muted']), []];
  }
  const status = statusOf(summary);
  const look = STATUS_LOOKS[status];
  const trouble = summary.id === session?.ref.id ? session.trouble : summary.trouble;
  const flags: Marked[] = [
    [picker.pins.has(summary.id) ? '★ ' : '', 'warning'],
    [trouble ? '! ' : '', 'error'],
  ];
  const mark: Marked = picker.marked.has(summary.id) ? ['✓ ', 'key'] : [`${look.mark} `, look.role];
  const name = highlighted([piece(summary.name, status === 'closed' ? undefined : 'strong')], terms);
  const detail = highlighted([piece(detailOf(summary, terms, width), 'muted')], terms);
  return [
    spread([...rowOf(mark, ...flags), ...name], rowOf([formatAge(summary.updatedAt, Date.now()), 'muted']), width),
    spread(
      [space(2), ...detail],
      rowOf([status === 'closed' ? '' : `${status} `, look.role], useOf(summary, needs)),
      width,
    ),
  ];
}

function footOf({ picker, viewer: { session } }: Needs): Row {
  if (picker.marked.size > 0) return rowOf([`${picker.marked.size} marked`, 'key']);
  if (!session?.summary) return [];
  const turns = session.index.view ? plural(session.index.view.turnOffsets.length, 'turn') : '… turns';
  return rowOf([`${formatBytes(session.summary.bytes)} · ${turns}`, 'muted']);
}

function contentOf(needs: Needs, { width, height }: Size): BoxContent {
  const { picker, focus } = needs;
  const { listing, filter, position, isSearching } = picker;
  position.reveal(listing.total, Math.max(1, Math.floor((height - HEAD_ROWS) / ROWS_PER_SESSION)));
  const input = inputRow(picker.search, width - 4, isSearching ? '' : 'search');
  const rows: Row[] = [[piece(' / ', isSearching || filter.query ? 'key' : 'muted'), ...input.row]];
  for (let index = position.top; rows.length < height; index++) {
    const row = picker.rowAt(index);
    if (!row) break;
    const isSelected = row === picker.selected;
    rows.push(
      ...sessionRows(row, needs, width - 2).map((line) => listRow(line, width, isSelected, focus.pane === 'sessions')),
    );
  }
  if (listing.total === 0 && listing.remaining === 0)
    rows.push([], ...indented([rowOf([filter.query ? 'No session matches.' : 'No sessions here.', 'muted'])]));
  const scope = [filter.sort.replace('-', ' '), filter.onlyHere && 'here'].filter(Boolean).join(' · ');
  return {
    title: rowOf([`Sessions ${listing.sessionCount}`, 'title'], [` · ${scope}`, 'muted']),
    rows,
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
  focus.onMove(() => {
    picker.isSearching = false;
  });
  return {
    name: 'sessions',
    column: 'left',
    scopes: { sessions: 'Sessions', filter: 'Session search' },
    commands: sessionsKeys(needs),
    draw: (box) => box.show(contentOf(needs, box.inside)),
    move,
    pageRows: () => picker.position.visible,
    // The wheel must not take the session from under someone who is working in it.
    wheel: (direction) => focus.pane === 'sessions' && move(direction),
    click(row) {
      if (row < HEAD_ROWS) picker.isSearching = true;
      else picker.moveTo(picker.position.top + Math.floor((row - HEAD_ROWS) / ROWS_PER_SESSION));
    },
    textBox: () => (picker.isSearching ? { scope: 'filter', editor: picker.search, onInput } : undefined),
  };
}
