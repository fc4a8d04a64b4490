import { describeReference } from '../../../agent/references/reference';
import { formatTokens, plural } from '../../../base/text/format';
import type { Marked } from '../../../base/text/roles';
import type { App } from '../../app';
import { lineRow } from '../../dialogs/rows';
import { type BoxContent, indented, listRows, type Point, type Rect, type Size } from '../../text/box';
import type { Editor } from '../../text/editor';
import { piece, printable, type Row, rowOf, space } from '../../text/row';
import { breaksOf, wrap } from '../../text/wrap';

const MARGIN = 4;
const MAX_TEXT_ROWS = 10;
const MAX_REMARK_ROWS = 5;
const MAX_COMPLETIONS = 8;
/** Only this much on each side of the caret is laid out, however much was pasted. */
const REACH = 4000;
const ENGINE_LABELS = { builtin: 'built-in engine', copilot: 'Copilot engine' };

function textRows({ text, caret }: Editor, width: number): { rows: Row[]; caret: Point } {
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
      rows.push([piece(line.slice(start, starts[at + 1]))]);
    }
    offset += line.length + 1;
  }
  return { rows, caret: { x: Math.min(point.x, width), y: point.y } };
}

/** What the user should know before sending: each reference's cost, a refusal, or trouble with the engine. */
function remarkRows({ prompting, focus }: App, width: number): Row[] {
  if (focus !== 'prompt') return [];
  const { price, caution } = prompting.draft;
  const { problem, change } = prompting.state ?? {};
  const references = price?.references.filter(({ fault }) => !fault) ?? [];
  const remarks: Marked[] = [
    [caution ?? '', 'warning'],
    [problem ?? change ?? '', 'warning'],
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

export function promptHeight(app: App, outerWidth: number, screenHeight: number): number {
  const width = outerWidth - 2;
  const text =
    app.focus === 'prompt'
      ? Math.min(MAX_TEXT_ROWS, textRows(app.prompting.draft.editor, width - MARGIN).rows.length)
      : 1;
  return Math.min(screenHeight >> 1, 2 + text + remarkRows(app, width).length);
}

function statusOf({ prompting: { state, compaction } }: App): Row {
  if (state?.question) return rowOf(['◐ waiting for your answer', 'warning']);
  if (!state?.isRunning) return rowOf([state?.failure ?? '', 'error']);
  const doing = state.status ?? (state.compaction?.isBlocking ? `compacting: ${compaction}` : 'working');
  return rowOf(
    [`● ${doing}`, 'ok'],
    [state.queue.length > 0 ? ` · ${plural(state.queue.length, 'prompt')} queued` : '', 'muted'],
  );
}

export function promptBox(app: App, { width, height }: Size): BoxContent {
  const { draft, state, draftTokens } = app.prompting;
  const isFocused = app.focus === 'prompt';
  const text = textRows(draft.editor, width - MARGIN);
  const remarks = remarkRows(app, width).slice(0, height - 1);
  const room = height - remarks.length;
  const top = Math.max(0, text.caret.y - room + 1);
  const hint = rowOf([
    isFocused
      ? 'Ask anything. @ adds files, / runs a command'
      : app.focus === 'picker'
        ? 'Enter continues this session'
        : '',
    'muted',
  ]);
  const rows = (draft.editor.text ? text.rows : [hint])
    .slice(top, top + room)
    .map((row, at) => [at + top === 0 ? piece(' ❯ ', isFocused ? 'prompt' : 'muted') : space(3), ...row]);
  const engine = [state?.engine && ENGINE_LABELS[state.engine], state?.model]
    .filter(Boolean)
    .map((part) => ` · ${part}`)
    .join('');
  return {
    title: rowOf(['Prompt', 'title'], [engine, 'muted'], [state?.isPlanMode ? ' · plan mode' : '', 'warning']),
    rows: [...rows, ...remarks],
    foot: statusOf(app),
    note: rowOf([draftTokens > 0 ? `+~${formatTokens(draftTokens)}` : '', 'warning']),
    caret: { x: 3 + text.caret.x, y: text.caret.y - top },
  };
}

/** Lies over the conversation, just above the prompt. */
export function completionBox(
  { prompting: { draft }, focus }: App,
  prompt: Rect,
): { rect: Rect; content: BoxContent } | undefined {
  const count = Math.min(draft.completions.length, MAX_COMPLETIONS, prompt.y - 2);
  if (focus !== 'prompt' || count < 1) return undefined;
  const { index } = draft.position;
  const size = { width: prompt.width - 4, height: count };
  const rows = listRows(
    draft.completions,
    { index, top: Math.max(0, index - count + 1) },
    size,
    true,
    ({ line }, width) => lineRow(line, width),
  );
  return {
    rect: { x: prompt.x + 1, y: prompt.y - count - 2, width: size.width + 2, height: count + 2 },
    content: { title: [], rows },
  };
}
