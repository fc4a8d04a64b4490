import { UserError } from '../../base/errors';
import { formatLineCounts, plural } from '../../base/text/format';
import type { Marked } from '../../base/text/roles';
import { describeCut, describeRedone, describeRewound } from '../../rewind/describe';
import { filesIn, type PlannedFile, type RewindChoice, type RewindPlan, type Scope, scopeOf } from '../../rewind/plan';
import * as rewind from '../../rewind/rewind';
import type { Passage } from '../../sessions/blocks';
import type { SessionRef } from '../../store/home/layout';
import type { Turn } from '../../store/index/fold';
import { recoverSession } from '../../store/journal/change';
import type { App } from '../app';
import { awaitAnswer } from '../dialogs/ask';
import { bodyOf, type Dialog, DialogList, diff, type ListLine, plain } from '../dialogs/dialog';
import { changing, forgetChange } from './changing';
import { turnNumbered, turnPicker } from './reading';

const SCOPES: Scope[] = ['both', 'conversation', 'files'];
const SCOPE_TITLES: Record<Scope, string> = {
  both: 'conversation and files',
  conversation: 'conversation only',
  files: 'files only',
};
const PREVIEW_AFTER_MS = 80;
const PREVIEWED_FILES = 40;

async function planFor(app: App, ref: SessionRef, turn: number | 'last', only?: string): Promise<RewindPlan> {
  await app.prompting.release(ref.id);
  rewind.assertIdle(ref);
  const plan = await app.runJob('Working out the changes', ({ signal }) =>
    rewind.planRewind(app.environment, ref, turn, { signal, only }),
  );
  if (!plan.interrupted) return plan;
  await changing(app, [ref], () => recoverSession(ref));
  return planFor(app, ref, turn, only);
}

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
  const box: Marked = file.action === 'leave' ? [' !  ', 'warning'] : isTicked ? ['[✓] ', 'ok'] : ['[ ] ', 'muted'];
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
      ? `Revert to before turn ${plan.turn}`
      : `Go back to before turn ${plan.turn} · ${SCOPE_TITLES[scope]}`;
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

async function previewAndApply(app: App, ref: SessionRef, turn: number | 'last', only?: string): Promise<void> {
  const plan = await planFor(app, ref, turn, only);
  const choice = await awaitAnswer<RewindChoice>(app, (answer) => choiceDialog(plan, answer));
  if (!choice) return;
  const rewound = await changing(app, [ref], () =>
    app.runJob('Going back', () => rewind.applyRewind(app.environment, ref, plan, choice), { stopsItself: true }),
  );
  app.changes.push([ref.id]);
  if (rewound.prompt !== undefined) {
    app.prompting.draftOf(ref.id).restoreUndone(rewound.prompt);
    if (app.session?.ref.id === ref.id) app.focusOn('prompt', false);
  }
  app.say(`${describeRewound(rewound)} /redo takes it back.`, rewound.left.length > 0 ? 'warning' : 'ok');
}

export const undo = (app: App): Promise<void> => previewAndApply(app, app.current.ref, 'last');

/** The turns, with what going back to the selected one would do. That is worked out once the selection rests. */
function chooseTurn(
  app: App,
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
  return awaitAnswer<Turn | undefined>(app, (answer) => {
    const show = (...passages: Passage[]) => {
      Object.assign(dialog, { body: bodyOf(...passages), top: undefined });
      app.changed();
    };
    const preview = () => {
      const turn = picker.list.selected;
      stop();
      const { signal } = (controller = new AbortController());
      show(plain(turn ? '…' : '', 'muted'));
      if (!turn) return;
      timer = setTimeout(async () => {
        try {
          const plan = await rewind.planRewind(app.environment, ref, turn.number, { signal, only });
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

export async function openTimeline(app: App, given: string): Promise<void> {
  const { ref, thread } = app.current;
  const turns = await thread().call('turns', ref);
  if (turns.length === 0) throw new UserError('There is nothing to undo: this session has no turns.');
  await app.prompting.release(ref.id);
  rewind.assertIdle(ref);
  const turn = given ? turnNumbered(turns, given) : await chooseTurn(app, ref, 'Go back to before which turn?', turns);
  if (turn) await previewAndApply(app, ref, turn.number);
}

export async function revertFile(app: App): Promise<void> {
  const { ref, thread, chronicle } = app.current;
  const item = chronicle.selected;
  if (item?.kind === 'change') return previewAndApply(app, ref, item.change.turn, item.change.path);
  if (item?.kind !== 'file') throw new UserError('Select a file first.');
  const { path } = item.file;
  const [changes, all] = await Promise.all([thread().call('changesTo', ref, path), thread().call('turns', ref)]);
  const turns = [...new Set(changes.flatMap(({ turn }) => all[turn - 1] ?? []))];
  const turn =
    turns.length === 1 ? turns[0] : await chooseTurn(app, ref, 'Revert the file to before which turn?', turns, path);
  if (turn) await previewAndApply(app, ref, turn.number, path);
}

export async function redo(app: App): Promise<void> {
  const { ref } = app.current;
  const restored = await changing(app, [ref], () =>
    app.runJob('Redoing', () => rewind.redo(ref), { stopsItself: true }),
  );
  forgetChange(app, ref.id);
  app.prompting.draftOf(ref.id).restoreUndone('');
  if (restored.fork) await app.show(restored.fork);
  app.say(describeRedone(restored), restored.left.length > 0 ? 'warning' : 'ok');
}
