import { SORTS, type Sort } from '../../../sessions/order';
import type { App } from '../../app';
import { type Command, from, needsSession } from '../../commands/command';
import { EMPTY_ROW } from './listing';

const housekeeping = from(() => import('../../actions/housekeeping'));
const search = from(() => import('../../actions/search'));
const upkeep = from(() => import('../../actions/housekeeping'));
const doctor = from(() => import('../../actions/doctor'));

function leaveFilter(app: App, steps = 0): void {
  app.picker.isSearching = false;
  if (steps) app.picker.moveTo(app.picker.position.index + steps);
}

function clearFilter({ picker }: App): void {
  picker.isSearching = false;
  picker.search.set('');
  picker.setFilter({ query: '' });
}

function toggleMark({ picker, current }: App): void {
  if (!picker.marked.delete(current.ref.id)) picker.marked.add(current.ref.id);
  picker.moveTo(picker.position.index + 1);
}

export const PICKER: Command[] = [
  {
    scope: 'picker',
    keys: ['enter'],
    label: (app) => (app.picker.filter.showsEmpty ? 'fold' : 'unfold'),
    description: 'On the row of sessions with no prompt: show or hide them',
    when: (app) => app.picker.selected?.id === EMPTY_ROW,
    run: ({ picker }) => picker.setFilter({ showsEmpty: !picker.filter.showsEmpty }),
  },
  {
    scope: 'picker',
    keys: ['enter'],
    label: 'continue',
    description: 'Continue the session',
    disabled: needsSession,
    run: (app) => app.focusOn('prompt'),
  },
  {
    scope: 'picker',
    keys: ['/'],
    label: 'search',
    description: 'Search by name, first prompt, repository, branch, folder or id',
    run: ({ picker }) => {
      picker.isSearching = true;
    },
  },
  {
    scope: 'picker',
    keys: ['escape'],
    label: 'clear',
    description: 'Clear the search',
    when: (app) => app.picker.filter.query !== '' && !app.job,
    run: clearFilter,
  },
  {
    scope: 'picker',
    keys: ['escape'],
    label: 'unmark',
    description: 'Unmark all',
    when: (app) => app.picker.marked.size > 0 && !app.job,
    run: (app) => app.picker.marked.clear(),
  },
  {
    scope: 'picker',
    keys: ['d'],
    label: (app) => (app.session?.trouble ? 'repair' : ''),
    description: 'Check the session, and repair it',
    disabled: needsSession,
    run: doctor('doctor'),
  },
  {
    scope: 'picker',
    keys: ['s'],
    label: 'sort',
    description: 'Sort by relevance, last used, created or name',
    run: ({ picker }) =>
      picker.setFilter({ sort: SORTS[(SORTS.indexOf(picker.filter.sort) + 1) % SORTS.length] as Sort }),
  },
  {
    scope: 'picker',
    keys: ['x'],
    label: 'delete',
    description: 'Move the session, or the marked ones, to the trash',
    disabled: (app) => (app.picker.marked.size > 0 || app.picker.selected ? undefined : needsSession(app)),
    run: housekeeping('deleteSelected'),
  },
  {
    scope: 'picker',
    keys: ['a'],
    label: (app) => (app.picker.filter.onlyHere ? 'all folders' : 'this folder'),
    description: "Show only this folder's sessions, or all",
    run: ({ picker }) => picker.setFilter({ onlyHere: !picker.filter.onlyHere }),
  },
  { scope: 'picker', keys: [' '], description: 'Mark or unmark the session', disabled: needsSession, run: toggleMark },
  {
    scope: 'picker',
    keys: ['p'],
    slash: 'pin',
    description: 'Pin or unpin the session, or the marked ones. Prune and delete-all skip what is pinned',
    disabled: needsSession,
    run: upkeep('togglePin'),
  },
  {
    scope: 'panes',
    keys: ['f'],
    slash: 'search [TEXT]',
    label: 'find text',
    description: 'Find text in all sessions',
    run: search('searchAll'),
  },
  {
    scope: 'filter',
    keys: ['enter', 'tab'],
    label: 'to the list',
    description: 'Back to the list, keeping the search',
    run: (app) => leaveFilter(app),
  },
  { scope: 'filter', keys: ['down'], description: 'Back to the list, and down', run: (app) => leaveFilter(app, 1) },
  { scope: 'filter', keys: ['up'], description: 'Back to the list, and up', run: (app) => leaveFilter(app, -1) },
  {
    scope: 'filter',
    keys: ['ctrl+s'],
    label: 'find this text in all sessions',
    description: 'Find this text in all sessions',
    run: (app) => search('searchAll')(app, app.picker.search.text),
  },
  { scope: 'filter', keys: ['escape', 'ctrl+c'], label: 'clear', description: 'Clear the search', run: clearFilter },
];
