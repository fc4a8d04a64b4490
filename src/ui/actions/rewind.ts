import { UserError } from '../../base/errors';
import { formatLineCounts, plural } from '../../base/text/format';
import type { Marked } from '../../base/text/roles';
import { deleteSessions } from '../../operations/delete';
import { prepareRewind, rewindSession } from '../../operations/rewind';
import { describeCut, describeRedone, describeRewound } from '../../rewind/describe';
import { filesIn, type PlannedFile, type RewindChoice, type RewindPlan, type Scope, scopeOf } from '../../rewind/plan';
import * as rewind from '../../rewind/rewind';
import type { Passage } from '../../sessions/passages';
import { otherHolderOf } from '../../store/home/hold';
import type { SessionRef } from '../../store/home/layout';
import { turnNumbered } from '../../store/index/chronicle';
import type { Turn } from '../../store/index/fold';
import { bodyOf, type Dialog, DialogList, diff, type ListLine, plain, tickBox } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import { turnPicker } from '../dialogs/turn-list';
import type { Focus } from '../focus';
import type { DashboardOperator } from '../operator';
import type { Prompting } from '../panes/prompt/prompting';
import type { Viewer } from '../session/viewer';
import type { Shell } from '../shell';
import type { StatusBar } from '../status-bar';

export interface Needs {
  viewer: Viewer;
  focus: Focus;
  dialogs: Dialogs;
  status: StatusBar;
  shell: Shell;
  prompting: Prompting;
  operator: DashboardOperator;
}

const SCOPES: Scope[] = ['both', 'conversation', 'files'];
const SCOPE_TITLES: Record<Scope, string> = {
  both: 'conversation and files',
  conversation: 'conversation only',
  files: 'files only',
};
const PREVIEW_AFTER_MS = 80;
const PREVIEWED_FILES = 40;

const remarkOn = ({ action, why, fromScan, isOutside, isOptional }: PlannedFile) =>
  [
    action === 'leave' ? 'left alone' : action,
    why,
    isOutside && "outside the session's folders",
    fromScan && !isOptional && action !== 'leave' && 'found by a scan, and may be your own change',
  ]
    .filter(Boolean)
    .join(' · ');

const filePassages = (file: PlannedFile): Passage[] => [
  plain(`${file.name} · ${remarkOn(file)}`, 'heading'),
  ...(file.diff.length > 0 ? [diff(file.diff)] : []),
];

const cutPassages = (plan: RewindPlan, scope: Scope): Passage[] => [
  ...(scope === 'files' ? [] : [plain(describeCut(plan), 'warning')]),
  ...(scope === 'conversation' ? [] : plan.gaps.map((gap) => plain(gap, 'muted'))),
];

function fileLine(file: PlannedFile, isTicked: boolean): ListLine {
  const box: Marked = file.action === 'leave' ? [' !  ', 'warning'] : tickBox(isTicked);
  return {
    left: [box, [file.name], [`  ${remarkOn(file)}`, 'muted']],
    right: [[formatLineCounts(file.added, file.removed), 'muted']],
  };
}

/** The preview. A file that lies outside or may be another's starts unticked, so that ticking it is its own yes. */
function choiceDialog(plan: RewindPlan, answer: (choice: RewindChoice) => void): Dialog {
  let scope = scopeOf(plan, {});
  const ticked = new Set(plan.files.filter((file) => !file.isOutside && !file.isOptional));
  const list = new DialogList<PlannedFile>([], (file) => fileLine(file, ticked.has(file)), 'No file goes back.');
  const update = () => {
    const apart = ({ action, fromScan, isOutside, isOptional }: PlannedFile) =>
      action === 'leave' ? 3 : isOutside || isOptional ? 2 : Number(fromScan);
    list.items = filesIn(plan, scope).sort((a, b) => apart(a) - apart(b));
    list.position.moveTo(list.position.index, list.items.length);
    dialog.title = plan.only
      ? `Revert to before turn ${plan.turn}?`
      : `Go back to before turn ${plan.turn}? · ${SCOPE_TITLES[scope]}`;
    dialog.body = bodyOf(
      ...cutPassages(plan, scope),
      ...(list.selected ? filePassages(list.selected) : [plain(plan.prompt, 'prompt')]),
    );
    dialog.top = undefined;
  };
  const accept = () => {
    const paths = [...ticked].map(({ path }) => path);
    answer({ scope, paths, confirmedOutside: paths });
  };
  const cycleScope = () => {
    scope = SCOPES[(SCOPES.indexOf(scope) + 1) % SCOPES.length] as Scope;
    update();
  };
  const dialog: Dialog = {
    title: '',
    note: '/redo takes it back',
    list,
    onMove: update,
    bindings: [
      { keys: ['enter', 'y'], label: plan.only ? 'revert' : 'go back', run: accept },
      { keys: ['tab'], label: 'conversation, files or both', when: () => !plan.only, run: cycleScope },
      {
        keys: [' '],
        label: 'tick',
        when: () => (list.selected?.action ?? 'leave') !== 'leave',
        run: () => ticked.delete(list.selected as PlannedFile) || ticked.add(list.selected as PlannedFile),
      },
    ],
  };
  update();
  return dialog;
}

async function previewAndApply(
  { dialogs, operator, prompting, viewer, focus, status }: Needs,
  ref: SessionRef,
  turn: number | 'last',
  only?: string,
): Promise<boolean> {
  const review = (plan: RewindPlan) => dialogs.ask<RewindChoice>((answer) => choiceDialog(plan, answer));
  const rewound = await rewindSession(operator, ref, { turn, only }, review);
  if (!rewound) return false;
  operator.changes.push([ref.id]);
  if (rewound.prompt !== undefined) {
    prompting.draftOf(ref.id).restoreUndone(rewound.prompt);
    if (viewer.session?.ref.id === ref.id) focus.moveTo('prompt', false);
  }
  status.say(`${describeRewound(rewound)} /redo takes it back.`, rewound.left.length > 0 ? 'warning' : 'ok');
  return true;
}

/** Goes back in the shown session or, if another program has it open, in a fork. `goBack` says whether it did. */
async function inOwnSession(
  { viewer, dialogs, operator }: Needs,
  goBack: (ref: SessionRef) => Promise<boolean>,
): Promise<void> {
  const { ref } = viewer.current;
  const holder = otherHolderOf(ref);
  if (holder === undefined) return void (await goBack(ref));
  const text = `This session is in use by process ${holder}, which would not see a change to its log. A fork can go back, but its files are the same ones, and that process may still be working on them.`;
  if (!(await dialogs.confirm('Go back in a fork?', 'fork', plain(text)))) return;
  const { forkSession } = await import('../../operations/fork');
  const fork = (await viewer.show((await forkSession(operator, ref)) as SessionRef)).ref;
  if (await goBack(fork)) return;
  // Otherwise the next prompt would go to a fork that no one wanted.
  await viewer.show(ref);
  await deleteSessions(operator, [fork.id], async () => true);
}

export const undo = (needs: Needs): Promise<void> => inOwnSession(needs, (ref) => previewAndApply(needs, ref, 'last'));

/** The turns, with what going back to the selected one would do. That is worked out once the selection rests. */
function chooseTurn(
  { dialogs, shell, operator }: Needs,
  ref: SessionRef,
  title: string,
  turns: readonly Turn[],
  only?: string,
): Promise<Turn | undefined> {
  const picker = turnPicker(turns, turns.length);
  let controller = new AbortController();
  let timer: NodeJS.Timeout | undefined;
  const stop = () => {
    clearTimeout(timer);
    controller.abort();
  };
  return dialogs.ask<Turn | undefined>((answer) => {
    const show = (...passages: Passage[]) => {
      Object.assign(dialog, { body: bodyOf(...passages), top: undefined });
      shell.requestPaint();
    };
    const preview = () => {
      const turn = picker.list.selected;
      stop();
      const { signal } = (controller = new AbortController());
      show(plain(turn ? '…' : '', 'muted'));
      if (!turn) return;
      timer = setTimeout(async () => {
        try {
          const plan = await rewind.planRewind(operator.environment, ref, turn.number, { signal, only });
          const more = plan.files.length - PREVIEWED_FILES;
          const files = plan.files.slice(0, PREVIEWED_FILES).flatMap(filePassages);
          if (!signal.aborted)
            show(
              ...cutPassages(plan, scopeOf(plan, {})),
              ...files,
              ...(more > 0 ? [plain(`Enter lists ${plural(more, 'more file')}.`, 'muted')] : []),
            );
        } catch (error) {
          if (!signal.aborted) show(plain((error as Error).message, 'error'));
        }
      }, PREVIEW_AFTER_MS);
    };
    const onInput = () => {
      picker.onInput();
      preview();
    };
    const dialog: Dialog = {
      ...picker,
      title,
      onInput,
      onMove: preview,
      onClose: stop,
      bindings: [{ keys: ['enter'], label: 'choose', run: () => answer(picker.list.selected) }],
    };
    preview();
    return dialog;
  });
}

export const openTimeline = (needs: Needs, given: string): Promise<void> =>
  inOwnSession(needs, (ref) => goBackTo(needs, ref, given));

async function goBackTo(needs: Needs, ref: SessionRef, given: string): Promise<boolean> {
  const { viewer, operator } = needs;
  const turns = await viewer.current.thread().call('turns', ref);
  if (turns.length === 0) throw new UserError('There is nothing to undo: this session has no turns.');
  await prepareRewind(operator, ref);
  const turn = given
    ? turnNumbered(turns, given)
    : await chooseTurn(needs, ref, 'Go back to before which turn?', turns);
  return turn !== undefined && previewAndApply(needs, ref, turn.number);
}

/** Without a turn, the user chooses among those that changed the file. */
export async function revertFile(needs: Needs, path: string, given?: number): Promise<void> {
  const { viewer } = needs;
  const { ref, thread } = viewer.current;
  if (given !== undefined) return void (await previewAndApply(needs, ref, given, path));
  const [changes, all] = await Promise.all([thread().call('changesTo', ref, path), thread().call('turns', ref)]);
  const turns = [...new Set(changes.flatMap(({ turn }) => all[turn - 1] ?? []))];
  const turn =
    turns.length === 1 ? turns[0] : await chooseTurn(needs, ref, 'Revert the file to before which turn?', turns, path);
  if (turn) await previewAndApply(needs, ref, turn.number, path);
}

export async function redo({ viewer, operator, prompting, status }: Needs): Promise<void> {
  const { ref } = viewer.current;
  const restored = await operator.change([ref.id], 'Redoing', () => rewind.redo(ref));
  operator.forgetChange(ref.id);
  prompting.draftOf(ref.id).restoreUndone('');
  if (restored.fork) await viewer.show(restored.fork);
  status.say(describeRedone(restored), restored.left.length > 0 ? 'warning' : 'ok');
}
