import { maskAll } from '../base/text/mask';
import { startsTurn } from '../events/entry';
import type { SessionRef } from '../store/home/layout';
import { withLog } from '../store/home/log';
import { replayOf } from '../store/index/replay';
import { entriesWith, foldOf } from '../store/index/sparse-fold';

export interface DroppedPrompt {
  turn: number;
  text: string;
  /** Its start is still in the window. */
  isCutShort: boolean;
}

const NEEDLES = ['"user.message"', '"session.compaction_', '"session.context_cleared"'];
/** A shorter text may be in a summary by chance, and counts only as a line of its own after a label. */
const TELLING_LENGTH = 20;
const LABEL = /^[\s>]*(?:[-*] |\d+\. )?(?:\[turn \d+\]|turn \d+:)?/i;

/** A summary may quote, indent or wrap a prompt. */
const plainOf = (text: string) =>
  text
    .replace(/^[\s>]+/gm, '')
    .replace(/\s+/g, ' ')
    .trim();

function quoterOf(summary: string): (prompt: string) => boolean {
  const whole = plainOf(summary);
  const lines = new Set(summary.split('\n').flatMap((line) => [line, line.replace(LABEL, '')].map(plainOf)));
  return (prompt) => (prompt.length < TELLING_LENGTH ? lines.has(prompt) : whole.includes(prompt));
}

/**
 * The user's prompts that the model no longer had, word for word, after the compaction that ends at `endOffset`:
 * Copilot did not repeat them, and the summary does not quote them. Oldest first, with keys masked.
 */
export function droppedPrompts(ref: SessionRef, endOffset: number): DroppedPrompt[] {
  return withLog(ref.log, (log) => {
    const entries = entriesWith(log, NEEDLES, endOffset);
    const { items, replayable, compactedTo = 0 } = foldOf(entries).context;
    const summary = items[0] && log.entryAt(items[0]);
    if (summary?.kind !== 'compactionEnd') return [];
    const lengths = replayable.slice(0, items[0]?.promptCount).map(({ textLength }) => textLength);
    const isWhole = new Map(
      replayOf(lengths).map(({ index, length }) => [replayable[index]?.offset, length === lengths[index]]),
    );
    const clearedAt = entries.findLast(({ kind, agent }) => kind === 'cleared' && !agent)?.offset ?? 0;
    const prompts = entries.filter(startsTurn);
    // The same words may have been said again, in a prompt that is still there.
    const repeated = new Set(
      prompts.filter(({ offset }) => offset > compactedTo || isWhole.get(offset)).map(({ text }) => plainOf(text)),
    );
    const isQuoted = quoterOf(summary.summary);
    return prompts.flatMap(({ offset, text }, at) => {
      const plain = plainOf(text);
      if (!plain || offset < clearedAt || repeated.has(plain) || isQuoted(plain)) return [];
      return maskAll({ turn: at + 1, text, isCutShort: isWhole.has(offset) });
    });
  });
}
