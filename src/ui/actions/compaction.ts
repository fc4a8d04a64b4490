import { formatTokens, plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import type { HandoffPlan } from '../../compaction/fresh-session';
import { CannotCompact, type CompactionPreview, describeSizes } from '../../compaction/job';
import { summaryMarkdown } from '../../events/summary-text';
import { howToConnect, mayBeCopilot } from '../../live/installed';
import type { Link } from '../../live/link';
import type { CompactVerdict } from '../../operations/compact';
import { compactInCopilot, compactSession } from '../../operations/compact';
import { forkSession } from '../../operations/fork';
import type { HandoffAnswer } from '../../operations/handoff';
import { handOffSession } from '../../operations/handoff';
import { otherHolderOf } from '../../store/home/hold';
import type { SessionRef } from '../../store/home/layout';
import { bodyOf, type Dialog, DialogList, markdown, plain, tickBox } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { DashboardOperator } from '../operator';
import type { Prompting } from '../panes/prompt/prompting';
import type { Viewer } from '../session/viewer';
import type { StatusBar } from '../status-bar';

export interface Needs {
  viewer: Viewer;
  dialogs: Dialogs;
  status: StatusBar;
  prompting: Prompting;
  operator: DashboardOperator;
}

function previewDialog(
  preview: CompactionPreview,
  link: Link,
  offersCopilot: boolean,
  answer: (verdict: CompactVerdict) => void,
): Dialog {
  const holder = otherHolderOf(link.ref);
  const notices = [
    preview.notice,
    holder && `Process ${holder} has this session open and would not see a compaction, so a fork is compacted.`,
    holder && mayBeCopilot(holder) && howToConnect(link, '/'),
  ];
  return {
    title: `Compact this session? ${describeSizes(preview)}`,
    note: {
      ledger: 'written without a model',
      model: 'with a narrative by the model',
      edited: 'edited',
      external: 'written by Copilot',
    }[preview.source],
    body: bodyOf(
      ...notices.flatMap((notice) => (notice ? plain(notice, 'warning') : [])),
      markdown(`# ${preview.title}\n\n${summaryMarkdown(preview.summary)}`),
    ),
    bindings: [
      {
        keys: ['enter', 'y'],
        label: holder ? 'compact a fork' : 'accept',
        run: () => answer(holder ? 'fork' : 'accept'),
      },
      { keys: ['e'], label: 'edit', run: () => answer('edit') },
      { keys: ['m'], label: "Copilot's summary", when: () => offersCopilot, run: () => answer('copilot') },
    ],
  };
}

async function compactThere({ dialogs, status, operator }: Needs, link: Link, focus: string): Promise<void> {
  const done = await compactInCopilot(operator, link, focus, ({ text }) =>
    dialogs.confirm('Compact it in Copilot?', 'compact', plain(text)),
  );
  status.say(done?.text ?? 'Nothing was changed.', done ? 'ok' : 'muted');
}

export async function compact(needs: Needs, focus: string): Promise<void> {
  const { viewer, dialogs, status, prompting, operator } = needs;
  const { ref } = viewer.current;
  const link = (await prompting.load()).links.of(ref.id);
  await link.connect();
  if (link.can('compact')) return compactThere(needs, link, focus);
  const offersCopilot = (await prompting.runner()).state.engine === 'copilot';
  try {
    const done = await compactSession(operator, ref, { focus }, (preview) =>
      dialogs.ask<CompactVerdict>((answer) => previewDialog(preview, link, offersCopilot, answer)),
    );
    if (!done) return status.say('Nothing was changed.', 'muted');
    (await viewer.show(done.ref)).conversation.follow();
    const where = done.ref.id === ref.id ? '' : ' in a fork';
    operator.reportChange(
      [done.ref.id],
      `Wrote checkpoint ${done.checkpoint}${where}: ${describeSizes(done.preview)}.`,
    );
  } catch (error) {
    if (!(error instanceof CannotCompact)) throw error;
    const text = plain(error.reason);
    if (await dialogs.confirm('Compacting would not help. Hand off?', 'hand off', text))
      await handOff(needs, focus, ref);
  }
}

async function showNew({ viewer, dialogs, status }: Needs, ref: SessionRef | undefined, what: string): Promise<void> {
  if (!ref) return;
  dialogs.closeAll();
  await viewer.show(ref);
  status.say(`This is ${what}. The original is unchanged.`);
}

export async function fork(needs: Needs, name: string): Promise<void> {
  const made = await forkSession(needs.operator, needs.viewer.current.ref, { name: name || undefined });
  await showNew(needs, made, 'the fork');
}

export async function forkAt(needs: Needs, checkpoint: number | undefined): Promise<void> {
  const made = await forkSession(needs.operator, needs.viewer.current.ref, { checkpoint });
  await showNew(needs, made, `a fork from checkpoint ${checkpoint}`);
}

function handoffDialog(plan: HandoffPlan, turns: number[], answer: (given: HandoffAnswer) => void): Dialog {
  const ticked = new Set(plan.prompts.filter(({ turn }) => turns.includes(turn)));
  const list = new DialogList(plan.prompts, (prompt) => ({
    left: [tickBox(ticked.has(prompt)), [`${prompt.turn}  `, 'muted'], [oneLine(prompt.text)]],
    right: [[`~${formatTokens(prompt.tokens)}`, 'muted']],
  }));
  const give = (verdict: HandoffAnswer['verdict']) => () =>
    answer({ verdict, turns: plan.prompts.filter((prompt) => ticked.has(prompt)).map(({ turn }) => turn) });
  return {
    get title() {
      const after = [...ticked].reduce((sum, { tokens }) => sum + tokens, plan.after);
      return `Hand off to a fresh session? ${plural(ticked.size, 'prompt')} · ~${formatTokens(plan.before)} → ~${formatTokens(after)} tokens`;
    },
    list,
    body: bodyOf(...(plan.notice ? [plain(plan.notice, 'warning')] : []), markdown(summaryMarkdown(plan.summary))),
    bindings: [
      { keys: ['enter'], label: 'start the new session', run: give('accept') },
      {
        keys: [' '],
        label: 'tick',
        run: () => list.selected && (ticked.delete(list.selected) || ticked.add(list.selected)),
      },
      {
        keys: ['a'],
        label: 'all or none',
        run: () => (ticked.size > 0 ? ticked.clear() : plan.prompts.map((prompt) => ticked.add(prompt))),
      },
      { keys: ['e'], label: 'edit', run: give('edit') },
    ],
  };
}

export async function handOff(needs: Needs, focus: string, ref = needs.viewer.current.ref): Promise<void> {
  const done = await handOffSession(needs.operator, ref, { focus }, (plan, turns) =>
    needs.dialogs.ask<HandoffAnswer>((answer) => handoffDialog(plan, turns, answer)),
  );
  await showNew(needs, done?.ref, 'the fresh session');
}
