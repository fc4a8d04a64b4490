import { formatAge, formatBytes, formatTokens, plural } from '../../../base/text/format';
import type { Marked } from '../../../base/text/roles';
import { baseName } from '../../../events/paths';
import { type SessionSummary, shareOf, statusOf } from '../../../store/catalog/summary';
import type { App } from '../../app';
import { type BoxContent, indented, listRow, type Size } from '../../text/box';
import { inputRow } from '../../text/input-row';
import { highlighted, piece, type Row, rowOf, space, spread } from '../../text/row';
import { percent, STATUS_LOOKS, shareRole } from '../../text/status';
import type { PickerRow } from './listing';

export const ROWS_PER_SESSION = 2;
/** The search box. */
export const PICKER_HEAD_ROWS = 1;
const MATCH_LEAD = 10;

export const placeText = ({ repository, cwd, gitRoot, branch }: SessionSummary, isShort: boolean): string =>
  [repository && !isShort ? repository : baseName(repository ?? gitRoot ?? cwd), branch].filter(Boolean).join(' · ');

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

function useOf(summary: SessionSummary, app: App): Marked {
  // The open session has been counted properly.
  const use = summary.id === app.session?.ref.id && summary.hasPrompt ? app.session.index.use : undefined;
  const known = use ? { ...summary, tokens: use.used, model: use.model, loggedLimit: use.loggedLimit } : summary;
  const isEstimated = use?.estimated ?? summary.isEstimated;
  const share = shareOf(known, app.limitSources);
  if (share !== undefined) return [percent(share, isEstimated), shareRole(share, app.settings) ?? 'muted'];
  return [known.tokens === undefined ? '' : `${isEstimated ? '~' : ''}${formatTokens(known.tokens)}`, 'muted'];
}

function sessionRows({ summary, terms }: PickerRow, app: App, width: number, now: number): Row[] {
  const { picker } = app;
  if (!summary) {
    const fold = picker.filter.showsEmpty ? '▾' : '▸';
    return [rowOf([`${fold} ${plural(picker.listing.emptyCount, 'session')} with no prompt`, 'muted']), []];
  }
  const status = statusOf(summary);
  const look = STATUS_LOOKS[status];
  const trouble = summary.id === app.session?.ref.id ? app.session.trouble : summary.trouble;
  const flags: Marked[] = [
    [picker.pins.has(summary.id) ? '★ ' : '', 'warning'],
    [trouble ? '! ' : '', 'error'],
  ];
  const mark: Marked = picker.marked.has(summary.id) ? ['✓ ', 'key'] : [`${look.mark} `, look.role];
  const name = highlighted([piece(summary.name, status === 'closed' ? undefined : 'strong')], terms);
  const detail = highlighted([piece(detailOf(summary, terms, width), 'muted')], terms);
  return [
    spread([...rowOf(mark, ...flags), ...name], rowOf([formatAge(summary.updatedAt, now), 'muted']), width),
    spread(
      [space(2), ...detail],
      rowOf([status === 'closed' ? '' : `${status} `, look.role], useOf(summary, app)),
      width,
    ),
  ];
}

function footOf({ picker, session }: App): Row {
  if (picker.marked.size > 0) return rowOf([`${picker.marked.size} marked`, 'key']);
  if (!session?.summary) return [];
  const turns = session.index.view ? plural(session.index.view.turnOffsets.length, 'turn') : '… turns';
  return rowOf([`${formatBytes(session.summary.bytes)} · ${turns}`, 'muted']);
}

export function pickerBox(app: App, { width, height }: Size, now: number): BoxContent {
  const { picker } = app;
  const { listing, filter, position, isSearching } = picker;
  const input = inputRow(picker.search, width - 4, isSearching ? '' : 'search');
  const rows: Row[] = [[piece(' / ', isSearching || filter.query ? 'key' : 'muted'), ...input.row]];
  for (let index = position.top; rows.length < height; index++) {
    const row = picker.rowAt(index);
    if (!row) break;
    const isSelected = row === picker.selected;
    rows.push(
      ...sessionRows(row, app, width - 2, now).map((line) => listRow(line, width, isSelected, app.focus === 'picker')),
    );
  }
  if (listing.total === 0 && listing.remaining === 0)
    rows.push([], ...indented([rowOf([filter.query ? 'No session matches.' : 'No sessions here.', 'muted'])]));
  const scope = [filter.sort.replace('-', ' '), filter.onlyHere && 'here'].filter(Boolean).join(' · ');
  return {
    title: rowOf([`Sessions ${listing.sessionCount}`, 'title'], [` · ${scope}`, 'muted']),
    rows,
    foot: footOf(app),
    note: rowOf([
      listing.remaining > 0 ? 'loading…' : listing.total > 0 ? `${position.index + 1}/${listing.total}` : '',
      'muted',
    ]),
    caret: isSearching ? { x: 3 + input.caret, y: 0 } : undefined,
  };
}
