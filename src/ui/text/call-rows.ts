import { formatDuration, formatTokens } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import type { Marked } from '../../base/text/roles';
import { estimateTokens } from '../../base/text/tokens';
import { commandOf, descriptionOf, hasFailed, subjectOf } from '../../events/calls';
import { countDiff, editsOf } from '../../events/edits';
import type { EntryOf } from '../../events/entry';
import { asksUser, speaks } from '../../events/speech';
import { outcomeOf } from '../../store/index/chronicle';
import type { Block, BlockContext, CallBody } from './blocks';
import type { Row } from './row';
import { piece, printable, rowOf, spread, truncate } from './row';
import { lineCounts } from './status';

const OUTPUT_LINES = 4;

/** What a result costs in the window now. */
export const resultTokens = (result: EntryOf<'callEnd'>): number =>
  result.trimmed ? estimateTokens(result.trimmed.text) : (result.tokens ?? estimateTokens(result.text));

export const weightText = (results: readonly EntryOf<'callEnd'>[]): string =>
  `${results.every(({ tokens, trimmed }) => tokens && !trimmed) ? '' : '~'}${formatTokens(results.reduce((sum, result) => sum + resultTokens(result), 0))}`.padStart(
    7,
  );

/** What is happening to a call that has no result. */
export function stageOf({ call, stage, since }: CallBody, { isLive, now }: BlockContext): Marked {
  if (stage === 'unread') return ['…', 'muted'];
  if (!isLive || stage === 'over') return ['no result', 'muted'];
  if (stage === 'permission') return ['waiting for permission', 'warning'];
  if (call && asksUser(call)) return ['waiting for your answer', 'warning'];
  return stage === 'asked' ? ['queued', 'muted'] : [since ? `running ${formatDuration(now - since)}` : 'running', 'ok'];
}

export function callRows(block: Block & CallBody, width: number, context: BlockContext): Row[] {
  const { call, result, isOpen } = block;
  const { cwd, outputs } = context;
  const stage = result ? undefined : stageOf(block, context);
  const failed = result && hasFailed(result);
  const marks: Record<string, Marked> = { ok: ['● ', 'ok'], warning: ['◐ ', 'warning'] };
  const mark: Marked = failed ? ['✗ ', 'error'] : (marks[stage?.[1] ?? ''] ?? [isOpen ? '▾ ' : '▸ ', 'muted']);
  const name = call && commandOf(call) !== undefined ? '$' : oneLine(call?.name ?? 'result', 40);
  const subject = call
    ? speaks(call)
      ? ''
      : descriptionOf(call) || subjectOf(call, cwd)
    : oneLine(result?.text ?? '');
  const left = rowOf(mark, [`${name} `, failed ? 'error' : 'tool'], [subject]);
  if (!result) {
    const output = stage?.[1] === 'ok' ? (outputs[call?.callId ?? ''] ?? '').trimEnd() : '';
    const lines = output ? printable(output).split('\n').slice(-OUTPUT_LINES) : [];
    return [
      spread(left, rowOf(stage as Marked), width),
      ...lines.map((line) => truncate(rowOf(['  │ ', 'border'], [line, 'muted']), width)),
    ];
  }
  const { added, removed } = countDiff(editsOf(call, result, cwd).flatMap((edit) => edit.diff));
  const outcome = failed ? rowOf([outcomeOf(result), 'error']) : lineCounts(added, removed);
  const mention = result.trimmed ? [piece(' trimmed', 'muted')] : [];
  return [spread(left, [...outcome, ...mention, piece(weightText([result]), 'muted')], width)];
}
