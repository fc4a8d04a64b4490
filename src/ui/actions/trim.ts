import { formatTokens, plural } from '../../base/text/format';
import { ellipsize } from '../../base/text/width';
import { type Trimmed, type TrimVerdict, trimSession } from '../../operations/trim';
import type { TrimPlan } from '../../repair/trim/plan';
import { describeTrim, NOTHING_TO_TRIM, WHAT_STAYS } from '../../repair/trim/preview';
import { otherHolderOf } from '../../store/home/hold';
import type { HeavyItem } from '../../store/index/gauge';
import { bodyOf, type Dialog, DialogList, plain } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { DashboardOperator } from '../operator';
import type { Viewer } from '../session/viewer';
import type { StatusBar } from '../status-bar';

export interface Needs {
  viewer: Viewer;
  dialogs: Dialogs;
  status: StatusBar;
  operator: DashboardOperator;
}

const inUse = (holder: number) =>
  plain(`Process ${holder} has this session open and would not see a trim, so a fork is trimmed.`, 'warning');

function previewDialog(plan: TrimPlan, holder: number | undefined, answer: (verdict: TrimVerdict) => void): Dialog {
  const largestFirst = plan.cleared.toSorted((a, b) => b.tokens - a.tokens);
  return {
    title: `Clear ${plural(plan.cleared.length, 'old result')}? ${describeTrim(plan)}`,
    isSmall: true,
    list: new DialogList(largestFirst, ({ tokens, label, turn }) => ({
      left: [[`~${formatTokens(tokens)}  `.padStart(9)], [label]],
      right: [[`turn ${turn}`, 'muted']],
    })),
    body: bodyOf(...(holder ? [inUse(holder)] : []), plain(WHAT_STAYS, 'muted')),
    bindings: [
      { keys: ['enter', 'y'], label: holder ? 'trim a fork' : 'trim', run: () => answer(holder ? 'fork' : 'accept') },
    ],
  };
}

async function showTrimmed({ viewer, operator }: Needs, { ref, plan }: Trimmed, what: string): Promise<void> {
  const isFork = ref.id !== viewer.session?.ref.id;
  if (isFork) await viewer.show(ref);
  operator.reportChange([ref.id], `Cleared ${what}${isFork ? ' in a fork' : ''}: ${describeTrim(plan)}.`);
}

export async function trim(needs: Needs): Promise<void> {
  const { viewer, dialogs, status, operator } = needs;
  const { ref } = viewer.current;
  const done = await trimSession(operator, ref, { kind: 'old' }, (plan) =>
    dialogs.ask<TrimVerdict>((answer) => previewDialog(plan, otherHolderOf(ref), answer)),
  );
  if (!done) return status.say('Nothing was changed.', 'muted');
  if (done.plan.cleared.length === 0) return status.say(NOTHING_TO_TRIM);
  await showTrimmed(needs, done, plural(done.plan.cleared.length, 'result'));
}

/** It asks only if it has to fork: the item was chosen on screen, and `u` brings it back. */
export async function clearItem(needs: Needs, { eventId, length, label }: HeavyItem): Promise<void> {
  const { viewer, dialogs, status, operator } = needs;
  const { ref } = viewer.current;
  const done = await trimSession(operator, ref, { kind: 'item', eventId, length }, async () => {
    const holder = otherHolderOf(ref);
    if (!holder) return 'accept';
    return (await dialogs.confirm('Clear it in a fork?', 'trim a fork', inUse(holder))) ? 'fork' : undefined;
  });
  if (!done) return status.say('Nothing was changed.', 'muted');
  if (done.plan.cleared.length === 0) return status.say('Clearing that would free nothing.');
  await showTrimmed(needs, done, `"${ellipsize(label, 30)}"`);
}
