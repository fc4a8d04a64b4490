import type { Sort } from '../../../sessions/order';
import { SORTS } from '../../../sessions/order';
import { locateSession } from '../../../store/home/layout';
import type { Needs as DoctorNeeds } from '../../actions/doctor';
import type { Needs as ActionNeeds } from '../../actions/sessions';
import type { Command } from '../../commands/command';
import { lazily } from '../../commands/command';
import type { Hits } from '../hits/hits';
import type { Prompting } from '../prompt/prompting';
import { EMPTY_ROW } from './listing';

export type KeyNeeds = ActionNeeds & DoctorNeeds & { hits: Hits; prompting: Prompting };

export function sessionsKeys(needs: KeyNeeds): Command[] {
  const { picker, viewer, focus, status } = needs;
  const { needsSession } = viewer;
  const actions = lazily(() => import('../../actions/sessions'), needs);
  const doctor = lazily(() => import('../../actions/doctor'), needs);

  function leaveFilter(steps = 0): void {
    picker.isSearching = false;
    if (steps) picker.moveTo(picker.position.index + steps);
  }

  function clearFilter(): void {
    picker.isSearching = false;
    picker.search.set('');
    picker.setFilter({ query: '' });
  }

  function toggleMark(): void {
    const { id } = viewer.current.ref;
    if (!picker.marked.delete(id)) picker.marked.add(id);
    picker.moveTo(picker.position.index + 1);
  }

  const needing = () => [...(picker.listing.attention?.waiting ?? []), ...(picker.listing.attention?.finished ?? [])];

  /** Those that wait come before those that have finished. A question that can be answered here is opened. */
  async function goToNext(): Promise<void> {
    const ids = needing();
    const id = ids[(ids.indexOf(viewer.session?.ref.id ?? '') + 1) % ids.length];
    const ref = id && locateSession(needs.operator.environment.home, id);
    if (!ref) return status.say('No session needs you.', 'muted');
    await viewer.show(ref, focus.pane === 'sessions' ? 'sessions' : 'conversation');
    if (needs.prompting.state?.question) focus.moveTo('conversation', false);
  }

  return [
    {
      scope: 'panes',
      keys: ['w'],
      slash: 'next',
      label: () => (needing().length > 0 ? 'next waiting' : ''),
      isUrgent: true,
      description: 'Go to the next session that waits for you, or has finished since you looked',
      run: goToNext,
    },
    {
      scope: 'sessions',
      keys: ['enter'],
      label: () => (picker.filter.showsEmpty ? 'fold' : 'unfold'),
      description: 'On the row of sessions with no prompt: show or hide them',
      when: () => picker.selected?.id === EMPTY_ROW,
      run: () => picker.setFilter({ showsEmpty: !picker.filter.showsEmpty }),
    },
    {
      scope: 'sessions',
      keys: ['enter'],
      label: 'continue',
      description: 'Continue the session',
      disabled: needsSession,
      run: () => focus.moveTo('prompt'),
    },
    {
      scope: 'sessions',
      keys: ['/'],
      label: 'search',
      description: 'Search by name, first prompt, repository, branch, folder or id',
      run: () => {
        picker.isSearching = true;
      },
    },
    {
      scope: 'sessions',
      keys: ['escape'],
      label: 'clear',
      description: 'Clear the search',
      when: () => picker.filter.query !== '' && !status.job,
      run: clearFilter,
    },
    {
      scope: 'sessions',
      keys: ['escape'],
      label: 'unmark',
      description: 'Unmark all',
      when: () => picker.marked.size > 0 && !status.job,
      run: () => picker.marked.clear(),
    },
    {
      scope: 'sessions',
      keys: ['d'],
      label: () => (viewer.session?.trouble ? 'repair' : ''),
      description: 'Check the session, and repair it',
      disabled: needsSession,
      run: doctor('doctor'),
    },
    {
      scope: 'sessions',
      keys: ['s'],
      label: 'sort',
      description: 'Sort by relevance, last used, created or name',
      run: () => picker.setFilter({ sort: SORTS[(SORTS.indexOf(picker.filter.sort) + 1) % SORTS.length] as Sort }),
    },
    {
      scope: 'sessions',
      keys: ['x'],
      label: 'delete',
      description: 'Move the session, or the marked ones, to the trash',
      disabled: () => (picker.marked.size > 0 || picker.selected ? undefined : needsSession()),
      run: actions('deleteSelected'),
    },
    {
      scope: 'sessions',
      keys: ['a'],
      label: () => (picker.filter.onlyHere ? 'all folders' : 'this folder'),
      description: "Show only this folder's sessions, or all",
      run: () => picker.setFilter({ onlyHere: !picker.filter.onlyHere }),
    },
    {
      scope: 'sessions',
      keys: [' '],
      description: 'Mark or unmark the session',
      disabled: needsSession,
      run: toggleMark,
    },
    {
      scope: 'sessions',
      keys: ['p'],
      slash: 'pin',
      description: 'Pin or unpin the session, or the marked ones. Prune and delete-all skip what is pinned',
      disabled: needsSession,
      run: actions('togglePin'),
    },
    {
      scope: 'filter',
      keys: ['enter', 'tab'],
      label: 'to the list',
      description: 'Back to the list, keeping the search',
      run: () => leaveFilter(),
    },
    { scope: 'filter', keys: ['down'], description: 'Back to the list, and down', run: () => leaveFilter(1) },
    { scope: 'filter', keys: ['up'], description: 'Back to the list, and up', run: () => leaveFilter(-1) },
    {
      scope: 'filter',
      keys: ['ctrl+s'],
      label: 'find this text in all sessions',
      description: 'Find this text in all sessions',
      run: () => needs.hits.open(picker.search.text),
    },
    { scope: 'filter', keys: ['escape', 'ctrl+c'], label: 'clear', description: 'Clear the search', run: clearFilter },
  ];
}
