import { Cancelled } from '../../base/errors';
import { formatTokens, plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { acceptCompaction, acceptInFork } from '../../compaction/accept';
import { CannotCompact, type CompactionPreview } from '../../compaction/job';
import * as branch from '../../compaction/new-sessions';
import { previewCompaction, revisePreview } from '../../compaction/preview';
import type { SummaryOptions } from '../../compaction/thread';
import { summaryMarkdown } from '../../events/summary-text';
import { needsConsent, recordConsent } from '../../model/consent';
import { addressOf, providerOf } from '../../model/provider';
import { otherHolderOf } from '../../store/home/hold';
import type { SessionRef } from '../../store/home/layout';
import type { App } from '../app';
import { awaitAnswer, confirm } from '../dialogs/ask';
import { bodyOf, type Dialog, DialogList, markdown, plain } from '../dialogs/dialog';
import { changing, recordChange } from './changing';

/** Whether the configured model may write a narrative. A history that is new to its provider is only sent after a yes. */
async function mayUseModel(app: App, ref: SessionRef): Promise<boolean> {
  const provider = providerOf(app.environment);
  if (!provider || provider.fault || !needsConsent(ref, provider)) return true;
  const agrees = await awaitAnswer<boolean>(app, (answer) => ({
    title: 'Send the history?',
    isSmall: true,
    body: bodyOf(
      plain(
        `${addressOf(provider)} did not run this session. Its model can add a narrative to the summary, if the history is sent there.`,
      ),
    ),
    bindings: [
      { keys: ['y'], label: 'send it', run: () => answer(true) },
      { keys: ['n'], label: 'summarise without a model', run: () => answer(false) },
    ],
  }));
  if (agrees === undefined) throw new Cancelled();
  if (agrees) recordConsent(ref, provider);
  return agrees;
}

/** Runs a summary as a job, with its progress in the gauge. */
async function summarising<T>(app: App, ref: SessionRef, work: (options: SummaryOptions) => Promise<T>): Promise<T> {
  try {
    return await app.runJob('Summarising', (job) =>
      work({
        signal: job.signal,
        onProgress: ({ label, share }) => {
          job.label = `Summarising: ${label}`;
          app.prompting.compactions.set(ref.id, `${Math.round(share * 100)}% ${label}`);
          app.changed();
        },
      }),
    );
  } finally {
    app.prompting.compactions.delete(ref.id);
  }
}

const sizesOf = ({ before, after, isBeforeEstimated }: CompactionPreview) =>
  `${isBeforeEstimated ? '~' : ''}${formatTokens(before)} → ~${formatTokens(after)} tokens`;

type Verdict = 'accept' | 'edit' | 'copilot';

function previewDialog(
  preview: CompactionPreview,
  holder: number | undefined,
  offersCopilot: boolean,
  answer: (verdict: Verdict) => void,
): Dialog {
  const notices = [
    preview.notice,
    holder && `Process ${holder} has this session open and would not see a compaction, so a fork is compacted.`,
  ];
  return {
    title: `Compact · ${sizesOf(preview)}`,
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
      { keys: ['enter', 'y'], label: holder ? 'compact a fork' : 'accept', run: () => answer('accept') },
      { keys: ['e'], label: 'edit', run: () => answer('edit') },
      { keys: ['m'], label: "Copilot's summary", when: () => offersCopilot, run: () => answer('copilot') },
    ],
  };
}

async function revise(
  app: App,
  ref: SessionRef,
  preview: CompactionPreview,
  verdict: Verdict,
): Promise<CompactionPreview> {
  if (verdict === 'copilot') {
    const { copilotSummary } = await import('../../agent/engines/copilot/summary');
    const summary = await app.runJob('Copilot is summarising', ({ signal }) =>
      copilotSummary(app.environment, ref, { focus: preview.focus, signal }),
    );
    return revisePreview(preview, summary, 'external');
  }
  const { editInEditor } = await import('../../base/editor');
  const edited = await app.shell.suspend(() => editInEditor(app.environment, preview.summary, 'summary.md'));
  return app.runJob('Counting', () => revisePreview(preview, edited));
}

async function accept(app: App, ref: SessionRef, preview: CompactionPreview, inFork: boolean): Promise<void> {
  const done = inFork
    ? await app.runJob('Forking', () => acceptInFork(ref, preview))
    : await changing(app, [ref], () => acceptCompaction(ref, preview));
  (await app.show(done.ref)).conversation.follow();
  recordChange(
    app,
    [done.ref.id],
    `Wrote checkpoint ${done.checkpoint}${inFork ? ' in a fork' : ''}: ${sizesOf(preview)}.`,
  );
}

export async function compact(app: App, focus: string): Promise<void> {
  const { ref } = app.current;
  await app.prompting.release(ref.id);
  const offersCopilot = (await app.prompting.runner()).state.engine === 'copilot';
  const useModel = await mayUseModel(app, ref);
  let preview: CompactionPreview;
  try {
    preview = await summarising(app, ref, (options) =>
      previewCompaction(app.environment, ref, { ...options, focus, useModel }),
    );
  } catch (error) {
    if (!(error instanceof CannotCompact)) throw error;
    if (
      await confirm(
        app,
        'Compacting would not help',
        'hand off',
        plain(`${error.reason}\n\nHand off to a fresh session instead?`),
      )
    )
      await planAndHandOff(app, ref, useModel);
    return;
  }
  for (;;) {
    const holder = otherHolderOf(ref);
    const verdict = await awaitAnswer<Verdict>(app, (answer) => previewDialog(preview, holder, offersCopilot, answer));
    if (!verdict) return app.say('Nothing was changed.', 'muted');
    try {
      if (verdict === 'accept') return await accept(app, ref, preview, holder !== undefined);
      preview = await revise(app, ref, preview, verdict);
    } catch (error) {
      // The summary so far may have taken a model a minute, or the user longer.
      app.fail(error);
    }
  }
}

async function showNew(app: App, ref: SessionRef, text: string): Promise<void> {
  while (app.dialog) app.closeDialog();
  await app.show(ref);
  app.say(text);
}

export async function fork(app: App, name: string): Promise<void> {
  const { ref } = app.current;
  await showNew(
    app,
    await app.runJob('Forking', () => branch.forkWhole(ref, name || undefined)),
    'This is the fork. The original is unchanged.',
  );
}

export async function forkFromCheckpoint(app: App, number: string): Promise<void> {
  const { ref } = app.current;
  await showNew(
    app,
    await app.runJob('Forking', () => branch.forkFromCheckpoint(ref, number)),
    `This is a fork from checkpoint ${number}. The original is unchanged.`,
  );
}

async function planAndHandOff(app: App, ref: SessionRef, useModel: boolean): Promise<void> {
  const plan = await summarising(app, ref, (options) =>
    branch.planHandoff(app.environment, ref, { ...options, useModel }),
  );
  const ticked = new Set(plan.prompts.filter((prompt) => prompt.suggested));
  const list = new DialogList(plan.prompts, (prompt) => ({
    left: [
      ticked.has(prompt) ? ['[✓] ', 'ok'] : ['[ ] ', 'muted'],
      [`${prompt.turn}  `, 'muted'],
      [oneLine(prompt.text)],
    ],
    right: [[`~${formatTokens(prompt.tokens)}`, 'muted']],
  }));
  const agrees = await awaitAnswer<boolean>(app, (answer) => ({
    get title() {
      const after = [...ticked].reduce((sum, { tokens }) => sum + tokens, plan.after);
      return `Hand off · ${plural(ticked.size, 'prompt')} · ~${formatTokens(plan.before)} → ~${formatTokens(after)} tokens`;
    },
    list,
    body: bodyOf(...(plan.notice ? [plain(plan.notice, 'warning')] : []), markdown(summaryMarkdown(plan.summary))),
    bindings: [
      { keys: ['enter'], label: 'start the new session', run: () => answer(true) },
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
    ],
  }));
  if (!agrees) return;
  const turns = plan.prompts.filter((prompt) => ticked.has(prompt)).map(({ turn }) => turn);
  await showNew(
    app,
    await app.runJob('Handing off', () => branch.handOff(plan, turns)),
    'This is the fresh session. The original is unchanged.',
  );
}

export async function handOff(app: App): Promise<void> {
  const { ref } = app.current;
  await planAndHandOff(app, ref, await mayUseModel(app, ref));
}
