import { NO_LIVE_COMMAND, shellCommandIn, summaryOf } from '../../../agent/engine';
import { describeReference } from '../../../agent/references/reference';
import type { RunnerState } from '../../../agent/runner-state';
import { formatTokens, plural } from '../../../base/text/format';
import { oneLine } from '../../../base/text/inert';
import type { Marked } from '../../../base/text/roles';
import { isOtherProcess } from '../../../store/home/hold';
import type { PlanProgress } from '../../../store/home/notes';
import { lineRow } from '../../dialogs/dialog';
import { type BoxContent, FramedBox } from '../../screen/boxes';
import type { Point, Size } from '../../screen/screen';
import type { Editor } from '../../text/editor';
import { indented, listRows } from '../../text/list-rows';
import { piece, printable, type Row, rowOf, space } from '../../text/row';
import { breaksOf, wrap } from '../../text/wrap';
import type { Pane } from '../pane';
import type { Draft } from './draft';
import type { KeyNeeds } from './keys';
import { promptKeys } from './keys';

const MARGIN = 4;
const MAX_TEXT_ROWS = 10;
const MAX_REMARK_ROWS = 5;
const MAX_COMPLETIONS = 8;
/** Only this much on each side of the caret is laid out, however much was pasted. */
const REACH = 4000;
const ENGINE_LABELS = { builtin: 'built-in engine', copilot: 'Copilot engine', live: 'Copilot, live' };

function textRows(editor: Editor, width: number): { rows: Row[]; caret: Point } {
  const { text, caret } = editor.shown;
  // The start moves in whole steps, so that typing does not shift the line breaks.
  const before = printable(text.slice(Math.max(0, Math.floor(caret / REACH - 1) * REACH), caret));
  const lines = (before + printable(text.slice(caret, caret + REACH))).split('\n');
  const rows: Row[] = [];
  const point = { x: 0, y: 0 };
  let offset = 0;
  for (const line of lines) {
    const starts = [0, ...breaksOf(line, width)];
    for (const [at, start] of starts.entries()) {
      if (offset + start <= before.length)
        Object.assign(point, { x: piece(before.slice(offset + start)).width, y: rows.length });
      const parts = line.slice(start, starts[at + 1]).split(/(⟦pasted .*?⟧)/);
      rows.push(parts.map((part, index) => piece(part, index % 2 ? 'code' : undefined)));
    }
    offset += line.length + 1;
  }
  return { rows, caret: { x: Math.min(point.x, width), y: point.y } };
}

/** What the user should know before sending: each reference's cost, a refusal, or trouble with the engine. */
function remarkRows({ prompting, focus }: KeyNeeds, width: number): Row[] {
  if (focus.pane !== 'prompt') return [];
  const { price, caution, editor } = prompting.draft;
  const { problem, change, live } = prompting.state ?? {};
  const shell = live ? NO_LIVE_COMMAND : 'Enter runs this in the shell.';
  const references = price?.references.filter(({ fault }) => !fault) ?? [];
  const remarks: Marked[] = [
    [caution ?? '', 'warning'],
    [prompting.liveRemark ?? problem ?? change ?? '', 'warning'],
    [shellCommandIn(editor.text) ? `${shell} To send it as a prompt, begin with a space.` : '', 'warning'],
    [price?.refusal ?? '', 'error'],
    ...references.map(
      (reference): Marked => [
        describeReference(reference),
        reference.isOutside || reference.warning ? 'warning' : 'muted',
      ],
    ),
  ];
  const rows = remarks.flatMap((remark) => (remark[0] ? wrap([remark], width - 2) : []));
  return indented(
    rows.length > MAX_REMARK_ROWS
      ? [...rows.slice(0, MAX_REMARK_ROWS - 1), rowOf([`and ${rows.length - MAX_REMARK_ROWS + 1} more lines`, 'muted'])]
      : rows,
  );
}

function heightIn(needs: KeyNeeds, column: Size): number {
  const width = column.width - 2;
  const { editor } = needs.prompting.draft;
  const text =
    needs.focus.pane === 'prompt' ? Math.min(MAX_TEXT_ROWS, textRows(editor, width - MARGIN).rows.length) : 1;
  return Math.min(column.height >> 1, 2 + text + remarkRows(needs, width).length);
}

function statusOf({ prompting: { state, compaction, queue }, viewer }: KeyNeeds): Row {
  if (state?.question)
    return rowOf(['◐ waiting for your answer', 'warning'], [` · ${oneLine(summaryOf(state.question), 40)}`, 'muted']);
  if (state?.live?.isBusy && viewer.session?.summary?.activity === 'waiting')
    return rowOf(['◐ waiting in its terminal', 'warning']);
  if (!state?.isRunning && !state?.live?.isBusy) {
    const background = state?.live?.background;
    return rowOf(
      state?.failure || !background ? [state?.failure ?? '', 'error'] : [`● in the background: ${background}`, 'ok'],
    );
  }
  const doing = state.status ?? (state.compaction?.isBlocking ? `compacting: ${compaction}` : 'working');
  // Copilot holds its queue for as long as a command runs in the background.
  const behind = state.live?.background ? ` behind ${state.live.background}` : '';
  const queued = queue.length > 0 ? ` · ${plural(queue.length, 'prompt')} queued${behind}` : '';
  return rowOf([`● ${doing}`, 'ok'], [queued, 'muted']);
}

const planRow = (plan: PlanProgress | undefined): Row =>
  plan
    ? rowOf(
        [`plan ${plan.done}/${plan.total}`, plan.done < plan.total ? 'key' : 'ok'],
        [plan.current ? ` · ${plan.current}` : '', 'muted'],
      )
    : [];

/** A connected Copilot has a model and modes of its own. */
function titleOf(state: RunnerState | undefined): Row {
  const { model, isPlanMode, isAutopilot, allowsAll }: Partial<RunnerState> = state?.live ? {} : (state ?? {});
  const listed = (...parts: (string | false | undefined)[]) =>
    parts.flatMap((part) => (part ? ` · ${part}` : [])).join('');
  return rowOf(
    ['Prompt', 'title'],
    [listed(state?.engine && ENGINE_LABELS[state.engine], model), 'muted'],
    [
      listed(isPlanMode && 'plan mode', isAutopilot && 'autopilot', (allowsAll || isAutopilot) && 'allow-all'),
      'warning',
    ],
  );
}

function hintOf({ focus, prompting, viewer }: KeyNeeds): string {
  if (focus.pane === 'prompt') return 'Ask anything. @ adds files, / runs a command';
  if (focus.pane !== 'sessions') return '';
  if (prompting.state?.live)
    return prompting.state.question ? 'Enter shows its question' : 'Enter writes to this Copilot';
  return viewer.session?.summary?.holders.some(isOtherProcess)
    ? 'Open elsewhere, and not connected. o goes there'
    : 'Enter continues this session';
}

function contentOf(needs: KeyNeeds, { width, height }: Size): BoxContent {
  const { draft, state, draftTokens } = needs.prompting;
  const isFocused = needs.focus.pane === 'prompt';
  const text = textRows(draft.editor, width - MARGIN);
  const remarks = remarkRows(needs, width).slice(0, height - 1);
  const room = height - remarks.length;
  const top = Math.max(0, text.caret.y - room + 1);
  const hint = rowOf([hintOf(needs), 'muted']);
  const rows = (draft.editor.text ? text.rows : [hint])
    .slice(top, top + room)
    .map((row, at) => [at + top === 0 ? piece(' ❯ ', isFocused ? 'prompt' : 'muted') : space(3), ...row]);
  return {
    title: titleOf(state),
    status: planRow(needs.viewer.session?.index.plan),
    rows: [...rows, ...remarks],
    foot: statusOf(needs),
    note: rowOf([draftTokens > 0 ? `+~${formatTokens(draftTokens)}` : '', 'warning']),
    caret: { x: 3 + text.caret.x, y: text.caret.y - top },
  };
}

/** They lie over the conversation, just above the prompt. */
function drawCompletions(
  { completions, position }: Draft,
  list: FramedBox,
  prompt: FramedBox,
  isWanted: boolean,
): void {
  const count = Math.min(completions.length, MAX_COMPLETIONS, prompt.top - 2);
  list.place(isWanted && count > 0 ? { left: 0, right: 0, top: -count - 3, height: count + 2 } : undefined);
  if (!list.isShown) return;
  const shown = { index: position.index, top: Math.max(0, position.index - count + 1) };
  list.show({
    title: [],
    rows: listRows(completions, shown, list.inside, true, ({ line }, width) => lineRow(line, width)),
  });
}

export function promptPane(needs: KeyNeeds): Pane {
  const { prompting, viewer, focus, dialogs } = needs;
  let completions: FramedBox | undefined;
  const onCaretMove = () => {
    prompting.draft.completions = [];
  };
  focus.onMove(() => focus.pane === 'prompt' && prompting.recoverDraft());
  return {
    name: 'prompt',
    column: 'centre',
    scopes: { prompt: 'Prompt' },
    commands: promptKeys(needs),
    height: (column) => (viewer.session ? heightIn(needs, column) : 0),
    beforeFrame() {
      prompting.sync();
      viewer.session?.index.want('plan', Boolean(viewer.session.summary?.holders.length));
    },
    draw(box) {
      box.show(contentOf(needs, box.inside));
      completions ??= new FramedBox(box.screen, box.element);
      drawCompletions(prompting.draft, completions, box, focus.pane === 'prompt' && !dialogs.top);
    },
    textBox: () => ({
      scope: 'prompt',
      editor: prompting.draft.editor,
      onInput: () => prompting.onInput(),
      onCaretMove,
    }),
  };
}
