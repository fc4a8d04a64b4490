import type { Settings } from '../../../base/settings/settings';
import {
  DAY_MS,
  formatAge,
  formatBytes,
  formatDuration,
  formatTokens,
  monthName,
  plural,
  startOfDay,
} from '../../../base/text/format';
import type { Marked, Role } from '../../../base/text/roles';
import { baseName } from '../../../events/paths';
import type { SessionSummary } from '../../../store/catalog/summary';
import { shareOf, statusOf } from '../../../store/catalog/summary';
import { costText } from '../../../usage/format';
import type { Viewer } from '../../session/viewer';
import type { Row } from '../../text/row';
import { highlighted, piece, rowOf, space, spread, truncate, widthOf } from '../../text/row';
import { FINISHED_LOOK, modelLabel, percent, placeText, STATUS_LOOKS, shareRole } from '../../text/status';
import { tableOf } from '../../text/table';
import type { Prompting } from '../prompt/prompting';
import type { PickerRow } from './listing';
import type { Picker } from './picker';

export interface RowNeeds {
  settings: Settings;
  picker: Picker;
  viewer: Viewer;
  prompting: Prompting;
}

type SessionRow = PickerRow & { summary: SessionSummary };

const MATCH_LEAD = 10;
const LIVE_GROUPS = { waiting: 'Needs you', working: 'Running', idle: 'Open' };
/** A name keeps this many columns before its place gets any. */
const NAME_COLUMNS = 24;
const PLACE_COLUMNS = 14;

export function groupOf(summary: SessionSummary, now: number): string {
  const status = statusOf(summary);
  if (status !== 'closed') return LIVE_GROUPS[status];
  const days = Math.round((startOfDay(now) - startOfDay(summary.updatedAt)) / DAY_MS);
  if (days < 7) return days <= 0 ? 'Today' : days === 1 ? 'Yesterday' : 'Past week';
  return `${monthName(summary.updatedAt)} ${new Date(summary.updatedAt).getFullYear()}`;
}

/** A field that the query matches, if the row does not show it. */
function matchedField({ summary, terms }: SessionRow): string | undefined {
  const hidden = terms?.find((term) => !summary.name.toLowerCase().includes(term));
  const fields = [placeText(summary, false), summary.firstPrompt, summary.cwd, summary.id];
  const field = hidden && fields.find((text) => text.toLowerCase().includes(hidden));
  if (!field) return undefined;
  const start = field.toLowerCase().indexOf(hidden) - MATCH_LEAD;
  return start > MATCH_LEAD ? `…${field.slice(start)}` : field;
}

const stepOf = (summary: SessionSummary) => (summary.holders.length > 0 ? summary.step : undefined);

export const heightOf = (row: PickerRow): number =>
  row.summary && (stepOf(row.summary) || matchedField(row as SessionRow)) ? 2 : 1;

function useOf(summary: SessionSummary, { viewer: { session }, settings, prompting }: RowNeeds): Marked {
  // The open session has been counted properly.
  const use = summary.id === session?.ref.id && summary.hasPrompt ? session.index.use : undefined;
  const known = use ? { ...summary, tokens: use.used, model: use.model, loggedLimit: use.loggedLimit } : summary;
  const isEstimated = use?.estimated ?? summary.isEstimated;
  const share = shareOf(known, prompting.limitSources);
  if (share !== undefined) return [percent(share, isEstimated), shareRole(share, settings)];
  return [
    known.tokens === undefined ? '' : `${isEstimated ? '~' : ''}${formatTokens(known.tokens).replace(/\.\d+k/, 'k')}`,
    'muted',
  ];
}

function nameOf({ summary, terms, isFinished }: SessionRow, { picker, viewer: { session } }: RowNeeds): Row {
  const status = statusOf(summary);
  const look = isFinished ? FINISHED_LOOK : STATUS_LOOKS[status];
  const trouble = summary.id === session?.ref.id ? session.trouble : summary.trouble;
  const marks = rowOf(
    picker.marked.has(summary.id) ? ['✓ ', 'key'] : [`${look.mark} `, look.role],
    [picker.pins.has(summary.id) ? '★ ' : '', 'warning'],
    [trouble ? '! ' : '', 'error'],
  );
  return [
    ...marks,
    ...highlighted([piece(summary.name, status === 'closed' && !isFinished ? undefined : 'strong')], terms),
  ];
}

/** The question that waits, or the current step and how long it has taken. */
function stepRow(summary: SessionSummary, width: number): Row {
  const step = stepOf(summary);
  if (!step) return [];
  if (summary.activity === 'waiting') return rowOf([step.text, 'warning']);
  const time = rowOf([step.since ? ` · ${formatDuration(Date.now() - step.since)}` : '', 'ok']);
  return [...truncate(rowOf([step.text, 'muted']), width - widthOf(time)), ...time];
}

const ageOf = (summary: SessionSummary) =>
  formatAge((statusOf(summary) === 'waiting' && summary.step?.since) || summary.updatedAt, Date.now());

const emptyRow = ({ picker }: RowNeeds): Row =>
  rowOf([
    `${picker.filter.showsEmpty ? '▾' : '▸'} ${plural(picker.listing.emptyCount, 'session')} with no prompt`,
    'muted',
  ]);

export function listRowsOf(given: PickerRow, needs: RowNeeds, width: number): Row[] {
  if (!given.summary) return [emptyRow(needs)];
  const row = given as SessionRow;
  const { summary } = row;
  const [use, role] = useOf(summary, needs);
  const figures = rowOf([use.padStart(4), role], [ageOf(summary).padStart(5), 'muted']);
  const name = nameOf(row, needs);
  const room = width - widthOf(figures) - 1;
  const place = rowOf([baseName(summary.repository ?? summary.gitRoot ?? summary.cwd), 'muted']);
  const placeRoom = Math.min(widthOf(place), PLACE_COLUMNS, room - 2 - Math.min(widthOf(name), NAME_COLUMNS));
  const shown = placeRoom >= Math.min(widthOf(place), 6) ? [space(1), ...truncate(place, placeRoom), space(1)] : [];
  const field = matchedField(row);
  const detail = stepOf(summary)
    ? stepRow(summary, width - 2)
    : field && highlighted(rowOf([field, 'muted']), row.terms);
  return [spread(name, [...shown, ...figures], width), ...(detail ? [[space(2), ...detail]] : [])];
}

/** The zoomed list. */
export function sessionTable(needs: RowNeeds, width: number): { head: Row; rowsOf(row: PickerRow): Row[] } {
  const text = (read: (summary: SessionSummary) => string | undefined, role?: Role) => (row: SessionRow) =>
    highlighted(rowOf([read(row.summary) ?? '', role]), row.terms);
  const turnsOf = (summary: SessionSummary) =>
    (summary.id === needs.viewer.session?.ref.id ? needs.viewer.session.index.view?.turnOffsets.length : undefined) ??
    summary.turns;
  const repositoryOf = ({ repository, gitRoot, cwd }: SessionSummary) =>
    repository && width > 140 ? repository : baseName(repository ?? gitRoot ?? cwd);
  const table = tableOf<SessionRow>(
    [
      { title: '  Name', width: 16, upTo: 80, cell: (row) => nameOf(row, needs) },
      { title: 'Repository', width: 10, upTo: 28, cell: text(repositoryOf, 'tool') },
      { title: 'Branch', width: 8, upTo: 28, isOptional: true, cell: text(({ branch }) => branch, 'muted') },
      {
        title: 'Model',
        width: 10,
        upTo: 18,
        isOptional: true,
        cell: text(({ model }) => model && modelLabel(model), 'muted'),
      },
      {
        title: 'Turns',
        width: 5,
        isRight: true,
        isOptional: true,
        cell: text((summary) => String(turnsOf(summary) ?? '…')),
      },
      { title: 'Size', width: 8, isRight: true, isOptional: true, cell: text(({ bytes }) => formatBytes(bytes)) },
      { title: 'Cost', width: 10, isRight: true, cell: ({ spent }) => rowOf([costText(spent)]) },
      { title: 'Context', width: 7, isRight: true, cell: ({ summary }) => rowOf(useOf(summary, needs)) },
      { title: 'Used', width: 4, isRight: true, cell: text(ageOf, 'muted') },
    ],
    width,
  );
  return {
    head: table.head,
    rowsOf: (row) =>
      row.summary ? [table.rowOf(row as SessionRow), ...listRowsOf(row, needs, width).slice(1)] : [emptyRow(needs)],
  };
}
