import fs from 'node:fs';
import path from 'node:path';
import { readText } from '../../base/files';
import { isBinary } from '../../base/text/diff';
import { formatBytes, formatDateTime, formatTokens } from '../../base/text/format';
import { CALLS, PREMIUM } from '../../events/usage';
import { statusOf } from '../../store/catalog/summary';
import { type Checkpoint, checkpointMarkdown, findCheckpoint } from '../../store/home/checkpoints';
import { filesDir } from '../../store/home/notes';
import { LIMIT_ORIGINS, limitOf } from '../../store/index/models';
import { UNKNOWN, USAGE_COLUMNS } from '../../usage/format';
import type { Binding } from '../commands/command';
import { bodyOf, DialogList, markdown, pairs, plain } from '../dialogs/dialog';
import type { Shell } from '../shell';
import type { Needs as ForkNeeds } from './compaction';
import { chooseDropped, type Needs as DroppedNeeds, droppedNotice } from './dropped-prompts';

const MAX_SHOWN_BYTES = 2_000_000;
const TODO_MARKS: Record<string, string> = { done: '[✓]', in_progress: '[▸]', blocked: '[!]' };

export interface Needs extends ForkNeeds, DroppedNeeds {
  shell: Shell;
}

export function showSession({ viewer, prompting, shell, status, dialogs }: Needs): void {
  const { ref, summary, index, name, cwd, trouble, costs } = viewer.current;
  const { use, view } = index;
  const facts = view?.facts;
  const limit = use && limitOf(use, prompting.limitSources);
  const counted = (value?: string | number) => (view ? String(value) : 'still being counted');
  const spent = USAGE_COLUMNS.map(({ cell }) =>
    !costs
      ? 'still being counted'
      : cell(costs.total) === UNKNOWN || !costs.total.amounts[CALLS]
        ? 'not recorded'
        : cell(costs.total).replace('≥', 'at least '),
  );
  const [credits, premium, input, cached, output] = spent;
  const rows: [string, string | undefined][] = [
    ['Name', name],
    ['Id', ref.id],
    ['Status', summary && [statusOf(summary), ...summary.holders.map((pid) => `process ${pid}`)].join(', ')],
    ['Created', summary && formatDateTime(summary.createdAt)],
    ['Last used', summary && formatDateTime(summary.updatedAt)],
    ['Model', use?.model ?? summary?.model],
    [
      'Context',
      use &&
        `${use.estimated ? '~' : ''}${formatTokens(use.used)} tokens of ${limit ? `${formatTokens(limit.tokens)} (limit from ${LIMIT_ORIGINS[limit.source]})` : 'an unknown limit'}`,
    ],
    ['Credits', credits],
    ['Premium requests', costs?.total.amounts[PREMIUM] ? premium : undefined],
    ['Input tokens', cached?.endsWith('%') ? `${input}, ${cached} from the cache` : input],
    ['Output tokens', output],
    ['Turns', counted(view?.turnOffsets.length)],
    ['Model calls', counted(facts?.modelCalls)],
    ['Tool calls', counted(facts?.toolCalls)],
    ['Compactions', counted(facts?.compactions)],
    ['Folder', cwd],
    ['Repository', summary?.repository],
    ['Branch', summary?.branch],
    ['Log', ref.log],
    ['Size', summary && formatBytes(summary.bytes)],
    ['Begun by', facts?.producer === 'copilot-agent' ? `Copilot CLI ${facts?.version ?? ''}` : facts?.producer],
    ['Trouble', trouble],
  ];
  const copyId = () => shell.copy(ref.id).then(() => status.say('Copied the id.'));
  dialogs.open({
    title: 'Session',
    isSmall: true,
    body: bodyOf(pairs(rows.flatMap(([label, value]) => (value ? [[label, value] as const] : [])))),
    bindings: [{ keys: ['y'], label: 'copy id', run: copyId }],
  });
}

export async function showCheckpoints(needs: Needs, given: string): Promise<void> {
  const { viewer, status, dialogs } = needs;
  const { ref, thread } = viewer.current;
  const all = await status.runJob('Reading the checkpoints', () => thread().call('checkpoints', ref));
  const forkFrom = (pick: () => Checkpoint | undefined): Binding => ({
    keys: ['f'],
    label: 'fork from here',
    when: () => pick() !== undefined,
    run: async () => (await import('./compaction')).forkAt(needs, pick()?.number),
  });
  const droppedAt = async ({ endOffset }: Checkpoint) =>
    endOffset === undefined
      ? undefined
      : status.runJob('Reading the prompts', () => thread().call('droppedPrompts', ref, endOffset));
  const listDropped = (pick: () => Checkpoint | undefined): Binding => ({
    keys: ['d'],
    label: 'dropped prompts',
    when: () => pick()?.endOffset !== undefined,
    async run() {
      const checkpoint = pick() as Checkpoint;
      chooseDropped(needs, checkpoint.number, (await droppedAt(checkpoint)) ?? []);
    },
  });
  const show = async (checkpoint: Checkpoint) =>
    dialogs.open({
      title: `Checkpoint ${checkpoint.number}`,
      body: bodyOf(...droppedNotice(await droppedAt(checkpoint)), markdown(checkpointMarkdown(checkpoint))),
      bindings: [forkFrom(() => checkpoint), listDropped(() => checkpoint)],
    });
  if (given) return show(findCheckpoint(all, given));
  const list = new DialogList(
    all,
    ({ number, title, time }) => ({
      left: [[`${String(number).padStart(3)}  `, 'muted'], [title]],
      right: [[time ? formatDateTime(time) : '', 'muted']],
    }),
    'This session has no checkpoints. Each compaction makes one.',
  );
  const open: Binding = {
    keys: ['enter'],
    label: 'read',
    when: () => all.length > 0,
    run: () => show(list.selected as Checkpoint),
  };
  dialogs.open({
    title: 'Checkpoints',
    isSmall: true,
    list,
    bindings: [open, forkFrom(() => list.selected), listDropped(() => list.selected)],
  });
}

export async function showPlan({ viewer, status, dialogs }: Needs): Promise<void> {
  const { ref, thread } = viewer.current;
  const { plan, todos } = await status.runJob('Reading the plan', () => thread().call('plan', ref));
  const todoRows = todos.map(
    ({ status, title, description }) =>
      [
        `${TODO_MARKS[status] ?? '[ ]'} ${status.replace('_', ' ')}`,
        [title, description].filter(Boolean).join(': '),
      ] as const,
  );
  const passages = [
    plan?.trim() ? markdown(plan) : plain('This session has no plan.', 'muted'),
    ...(todos.length > 0 ? [plain('Todos', 'heading'), pairs(todoRows)] : []),
  ];
  dialogs.open({ title: 'Plan', body: bodyOf(...passages) });
}

export async function showFiles({ viewer, status, dialogs }: Needs): Promise<void> {
  const { ref, thread } = viewer.current;
  const files = await status.runJob('Listing the files', () => thread().call('files', ref));
  const list = new DialogList(
    files,
    ({ name, bytes }) => ({ left: [[name]], right: [[formatBytes(bytes), 'muted']] }),
    'This session has no files of its own.',
  );
  const open = () => {
    const { name, bytes } = list.selected as (typeof files)[number];
    const file = path.join(filesDir(ref), name);
    const isShown = bytes <= MAX_SHOWN_BYTES && !isBinary(fs.readFileSync(file));
    const text = isShown
      ? (readText(file) ?? '')
      : `It is binary or larger than ${formatBytes(MAX_SHOWN_BYTES)}. Open it at ${file}`;
    dialogs.open({ title: name, body: bodyOf(isShown && name.endsWith('.md') ? markdown(text) : plain(text)) });
  };
  dialogs.open({
    title: 'Session files',
    note: filesDir(ref),
    isSmall: true,
    list,
    bindings: [{ keys: ['enter'], label: 'read', when: () => files.length > 0, run: open }],
  });
}
