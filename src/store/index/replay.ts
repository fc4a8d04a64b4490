// After a compaction Copilot repeats some of the earlier prompts. These are its limits, in UTF-16 code units.
const MAX_PROMPTS = 20;
const MAX_LENGTH = 30_000;
const HEAD = { prompts: 3, length: 5999 };
const TAIL = { prompts: 16, length: 24_001 };
/** What its mark for a shortened prompt takes of the room. */
const MARK_LENGTH = 17;

export interface Replayed {
  index: number;
  /** How much of the prompt is repeated. */
  length: number;
}

/** Takes prompts from one end until one does not fit. Only the outermost is ever shortened. */
function takeFromEnd(lengths: readonly number[], first: number, step: number, room: typeof HEAD): Replayed[] {
  const taken: Replayed[] = [];
  let left = room.length;
  for (let index = first; taken.length < room.prompts; index += step) {
    const length = lengths[index];
    if (length === undefined || length > left) break;
    taken.push({ index, length });
    left -= length;
  }
  return taken.length > 0 ? taken : [{ index: first, length: room.length - MARK_LENGTH }];
}

/** Which of the prompts with these lengths are repeated after a compaction, in order. */
export function replayOf(lengths: readonly number[]): Replayed[] {
  if (lengths.length <= MAX_PROMPTS && lengths.reduce((sum, length) => sum + length, 0) <= MAX_LENGTH)
    return lengths.map((length, index) => ({ index, length }));
  if (lengths.length === 1) return [{ index: 0, length: MAX_LENGTH - MARK_LENGTH }];
  return [...takeFromEnd(lengths, 0, 1, HEAD), ...takeFromEnd(lengths, lengths.length - 1, -1, TAIL).reverse()];
}

/** The one message that stands for all that a compaction cut. */
export function replayMessage(
  lengths: readonly number[],
  promptAt: (index: number) => string,
  summary: string,
): string {
  let next = 0;
  const prompts = replayOf(lengths).map(({ index, length }) => {
    const gap = index > next ? `[${index - next} more, not repeated here]\n` : '';
    const mark = length < (lengths[index] as number) ? '\n[cut short]' : '';
    next = index + 1;
    return `${gap}<user_message>\n${promptAt(index).slice(0, length).toWellFormed()}${mark}\n</user_message>\n`;
  });
  return `The conversation so far was compacted. The user's messages in it still apply, oldest first:\n${prompts.join('')}\nWhat happened in it:\n<summary>\n${summary}\n</summary>`;
}
