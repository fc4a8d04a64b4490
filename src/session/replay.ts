const MAX_PROMPTS = 20;
const KEPT_FIRST = 3;
const KEPT_LAST = 16;

/** The indexes of the earlier prompts that Copilot repeats after a compaction. */
export function replayedIndexes(count: number): number[] {
  const range = (from: number, length: number) => Array.from({ length }, (_, index) => from + index);
  return count <= MAX_PROMPTS ? range(0, count) : [...range(0, KEPT_FIRST), ...range(count - KEPT_LAST, KEPT_LAST)];
}

/** The one message that stands for all that a compaction cut. */
export function replayMessage(promptCount: number, promptAt: (index: number) => string, summary: string): string {
  const prompts = replayedIndexes(promptCount).map((index) => `<user_message>\n${promptAt(index)}\n</user_message>`);
  return `Earlier messages from the user:\n${prompts.join('\n')}\n\n<summary>\n${summary}\n</summary>`;
}
