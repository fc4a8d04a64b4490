import type { Pane } from '../pane';
import { listControls } from '../pane';
import { costKeeper } from './spending';
import type { Needs, UsageView } from './view';

export function usagePane(needs: Needs): Pane {
  const { focus } = needs;
  const scope = 'usage';
  const keepCosts = costKeeper(needs);
  let view: UsageView | undefined;
  async function open(): Promise<void> {
    view ??= new (await import('./view')).UsageView(needs);
    await view.open();
  }
  return {
    name: scope,
    column: 'centre',
    standsIn: {
      for: ['sessions', 'conversation', 'prompt', 'context', 'chronicle'],
      isHere: () => focus.pane === scope,
    },
    scopes: { usage: 'Usage' },
    commands: [
      {
        scope: 'panes',
        keys: ['$'],
        slash: 'usage',
        label: () => (focus.pane === scope ? '' : 'usage'),
        description: 'What it all cost, by day, model, repository and session',
        run: () => (focus.pane === scope ? view?.close() : open()),
      },
      {
        scope,
        keys: ['enter'],
        label: () => (view?.turns ? 'go to the turn' : 'dearest turns'),
        description: 'List the session’s dearest turns, or go to the turn',
        when: () => Boolean(view?.canEnter),
        run: () => view?.enter(),
      },
      {
        scope,
        keys: ['tab'],
        label: () => (view?.turns ? '' : 'next table'),
        description: 'The next table',
        run: () => view?.cycleTable(1),
      },
      { scope, keys: ['shift+tab'], description: 'The table before', run: () => view?.cycleTable(-1) },
      {
        scope,
        keys: ['p'],
        label: 'period',
        description: 'The last 30 days, this month, last month or all time',
        run: () => view?.cyclePeriod(),
      },
      { scope, keys: ['escape'], label: 'back', description: 'Back', run: () => view?.back() },
    ],
    beforeFrame() {
      keepCosts();
      if (focus.pane === scope) view?.keepUp();
    },
    draw: (box) => view?.draw(box),
    ...listControls(() => view?.list),
    click: (row) => view?.click(row),
  };
}
