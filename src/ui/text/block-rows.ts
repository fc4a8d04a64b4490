import { DAY_MS, formatClock, formatDateTime } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import type { Marked, Role } from '../../base/text/roles';
import { textWidth } from '../../base/text/width';
import { CALLS } from '../../events/usage';
import type { Passage } from '../../sessions/passages';
import { costText } from '../../usage/format';
import type { Block, BlockContext } from './blocks';
import { callRows, stageOf } from './call-rows';
import { type Highlight, markdownRows } from './markdown';
import { fill, fit, piece, type Row, rowOf, space, spread, truncate, widthOf } from './row';
import { prefixed, wrap } from './wrap';

const DIFF_ROLES: Record<string, Role> = { '+': 'added', '-': 'removed', '@': 'tool', '\\': 'muted' };
const MAX_LINE_LENGTH = 4000;
/** A call's record and its reply are not stamped at one moment. */
const CLOCKS_APART_MS = 1000;

function passageRows({ text, format, role }: Passage, width: number, { highlight }: BlockContext): Row[] {
  switch (format) {
    case 'markdown':
      return markdownRows(text, width, highlight);
    case 'plain':
      return wrap([[text, role]], width);
    case 'diff':
      return text.split('\n').flatMap((line) => {
        const lineRole = DIFF_ROLES[line.charAt(0)];
        const mark = line.charAt(0) === '\\' ? '' : line.charAt(0);
        return prefixed(
          wrap([[line.slice(1).replace(/\r$/, ''), lineRole]], width - 1, false),
          [piece(mark, lineRole)],
          [space(1)],
        );
      });
    case 'pairs': {
      const lines = text.split('\n').map((line) => line.split('\t') as [string, string?]);
      const columns = Math.min(width >> 1, Math.max(...lines.map(([label]) => textWidth(label))) + 2);
      return lines.flatMap(([label, value = '']) =>
        prefixed(wrap([[value]], width - columns), fit([piece(label, 'key')], columns), [space(columns)]),
      );
    }
  }
}

/** What a turn, a sub-agent or a compaction cost. */
function costOf(block: Block, { costs, turnAt }: BlockContext): string {
  const [entry] = block.entries;
  if (!entry || !costs) return '';
  if (block.kind === 'prompt') return costs.turns.get(String(turnAt(entry.offset))) ?? '';
  if (block.kind === 'rule') return costs.compactions.get(entry.id) ?? '';
  const tally = costs.agents.get(entry.agent ?? '');
  if (block.kind !== 'line' || !block.steps || !tally) return '';
  // Its steps may lie on several rows. The last has the sum.
  const isLast = Number(block.entries.at(-1)?.time) >= tally.time - CLOCKS_APART_MS;
  return isLast ? costText(tally).replace(/.+/, Number(tally.amounts[CALLS]) > block.steps ? '$& in all' : '$&') : '';
}

function promptLabel(block: Block, context: BlockContext): string {
  const { turnAt, now } = context;
  const [entry] = block.entries;
  if (!entry) return block.tag === 'queued' ? 'queued' : 'sending';
  if (block.tag === 'answer') return 'answer';
  const turn = turnAt(entry.offset);
  const time = now - entry.time < DAY_MS / 2 ? formatClock(entry.time) : formatDateTime(entry.time);
  return [`turn ${turn ?? '…'}`, entry.time && time, costOf(block, context)].filter(Boolean).join(' · ');
}

function ownRows(block: Block, context: BlockContext): Row[] {
  const width = context.width - 2 * block.depth;
  switch (block.kind) {
    case 'text':
      return passageRows(block, width, context);
    case 'prompt': {
      const rows = prefixed(
        wrap([[block.text, block.role ?? 'prompt']], width - 2),
        [block.isFirst ? piece('❯ ', 'prompt') : space(2)],
        [space(2)],
      );
      const label = piece(` ${promptLabel(block, context)}`, 'muted');
      return block.isFirst ? [[fill('╌', width - label.width, 'border'), label], ...rows] : rows;
    }
    case 'call':
      return callRows(block, width, context);
    case 'line': {
      if (block.isOpen !== undefined) {
        const { isOpen, text, role, detail = '', remark = [[costOf(block, context), 'muted']] } = block;
        const left = rowOf(
          [isOpen ? '▾ ' : '▸ ', 'muted'],
          [oneLine(text), role],
          [detail && `  ${oneLine(detail)}`, 'muted'],
        );
        return [spread(left, rowOf(...remark), width)];
      }
      return prefixed(
        wrap([[block.text.slice(0, MAX_LINE_LENGTH).trim(), block.role]], width - 2),
        [piece(`${block.mark} `, block.role)],
        [space(2)],
      );
    }
    case 'rule': {
      const label = truncate(
        rowOf(
          [block.isOpen ? '▾─ ' : '── ', 'system'],
          [`${oneLine(block.text)} `, 'system'],
          [costOf(block, context).replace(/.+/, '· $& '), 'system'],
        ),
        width,
      );
      return [[...label, fill('─', width - widthOf(label), 'system')]];
    }
  }
}

/** Whether a blank row sets a block off from the one before. */
export function hasGap(block: Block, previous: Block | undefined): boolean {
  if (!previous || ('isFirst' in block && !block.isFirst) || block.depth > previous.depth) return false;
  if (block.kind === 'text') return block.depth === 0 && !(previous.kind === 'text' && previous.role === 'heading');
  if (block.kind === 'prompt' || block.kind === 'rule' || previous.kind === 'rule') return true;
  return previous.kind === 'prompt' && block.tag !== 'attachment';
}

const KEPT_LAYOUTS = 1500;
const layouts = new Map<string, { inputs: unknown[]; rows: Row[]; awaited: [string, string][] }>();

/** A block's rows. They are kept, since scrolling asks for the same ones in every frame. */
export function blockRows(block: Block, context: BlockContext): Row[] {
  const inputs = [
    context.width,
    block.isOpen,
    block.entries[0]?.id,
    block.depth,
    ...(block.kind === 'call' ? [block.call, block.result, context.cwd] : [block.text]),
    block.kind === 'call' && !block.result && stageOf(block, context)[0] + context.outputs[block.call?.callId ?? ''],
    block.kind === 'line' && String(block.remark),
    block.kind === 'prompt'
      ? promptLabel(block, context)
      : block.kind !== 'text' && block.kind !== 'call' && costOf(block, context),
  ];
  const kept = layouts.get(block.key);
  if (
    kept?.inputs.every((input, at) => input === inputs[at]) &&
    !kept.awaited.some((code) => context.highlight(...code))
  )
    return kept.rows;
  const awaited: [string, string][] = [];
  const highlight: Highlight = (...code) => {
    // Text that is still streaming would ask again with every word.
    const marked = block.tag === 'streaming' ? [[code[0]] as Marked] : context.highlight(...code);
    if (!marked) awaited.push(code);
    return marked;
  };
  const own = ownRows(block, { ...context, highlight });
  const rows = prefixed(own.length > 0 ? own : [[]], [space(2 * block.depth)]);
  if (layouts.size >= KEPT_LAYOUTS) layouts.delete(layouts.keys().next().value as string);
  layouts.set(block.key, { inputs, rows, awaited });
  return rows;
}
