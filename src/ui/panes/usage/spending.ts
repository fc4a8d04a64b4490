import type { Settings } from '../../../base/settings/settings';
import type { Marked } from '../../../base/text/roles';
import { CALLS } from '../../../events/usage';
import { budgetShare, shareText } from '../../../usage/budget';
import { costText, formatAmount } from '../../../usage/format';
import type { Tally } from '../../../usage/report';
import type { Glance } from '../../../usage/watch';
import { perSession } from '../../session/open-session';
import type { Viewer } from '../../session/viewer';
import type { Shell } from '../../shell';
import type { StatusBar } from '../../status-bar';
import type { Row } from '../../text/row';
import { rowOf } from '../../text/row';
import type { Picker } from '../sessions/picker';

/** The thread of the panes saves the session's index meanwhile, and the catalog's thread starts from that. */
const COSTS_AFTER_MS = 120;
/** A long session takes a moment to count, and a live one would ask for that with each event. */
const PAUSE_FACTOR = 20;

interface Needs {
  picker: Picker;
  viewer: Viewer;
  status: StatusBar;
  shell: Shell;
}

/** Keeps the shown session's costs up with its log. Call the result before each frame. */
export function costKeeper({ picker, viewer, status, shell }: Needs): () => void {
  const askedOf = perSession((): { calls?: number; total?: string; isPending?: boolean; tookMs?: number } => ({}));
  return () => {
    const { session } = viewer;
    const facts = session?.index.view?.facts;
    if (!session || !facts) return;
    const asked = askedOf(session);
    const { id, spent } = picker.selected ?? {};
    // The list has the total before the panes do when it grows with no new call, as at the end of a run.
    const total = id === session.ref.id && JSON.stringify(spent);
    const hasGrown = total && total !== asked.total && total !== JSON.stringify(session.costs?.total);
    if (asked.isPending || (facts.modelCalls === asked.calls && !hasGrown)) return;
    Object.assign(asked, { calls: facts.modelCalls, total, isPending: true });
    setTimeout(
      async () => {
        if (viewer.session !== session) return;
        const startedAt = Date.now();
        session.costs = (await picker.thread.call('costs', session.ref.id).catch(status.fail)) ?? undefined;
        Object.assign(asked, { isPending: false, tookMs: asked.tookMs === undefined ? 0 : Date.now() - startedAt });
        shell.requestPaint();
      },
      Math.max(COSTS_AFTER_MS, PAUSE_FACTOR * (asked.tookMs ?? 0)),
    );
  };
}

/** For the header: today's spend and the month's, fullest form first. */
export function spendNotes(glance: Glance | undefined, { budget }: Settings): Row[] {
  if (!glance?.spent) return [];
  const { today, month } = glance.spent;
  const amount = (tally: Tally): Marked => (tally.amounts[CALLS] ? [costText(tally) || '–', 'strong'] : ['0', 'muted']);
  const share = budgetShare(month, budget);
  const used: Marked[] =
    share === undefined
      ? []
      : [[` ${shareText(share, month)}`, share >= 1 ? 'error' : share >= 0.8 ? 'warning' : 'ok']];
  const ofToday: Marked[] = [['today ', 'muted'], amount(today)];
  const ofMonth: Marked[] = [['month ', 'muted'], amount(month), ...used];
  const both = [...ofToday, [' · ', 'muted'] as Marked, ...ofMonth];
  return [
    rowOf(...both, [used.length > 0 ? ` of ${formatAmount(Number(budget))}` : '', 'muted']),
    rowOf(...both),
    rowOf(...(used.length > 0 ? ofMonth : ofToday)),
  ];
}
