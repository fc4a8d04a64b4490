import type { ContextItem } from './context';
import { IMAGE_TOKENS } from './messages';
import { NOTE_TOKENS, oldResults } from './old-results';

/** What fills a window's messages. The shares of `kinds` add up to 1. Both lists are largest first. */
export interface WindowParts {
  /** Prompts, replies, reasoning, images, the summary, and the results of each tool. */
  kinds: { name: string; isTool: boolean; share: number }[];
  /** The files that are in the window more than once. */
  rereads: { file: string; times: number; share: number }[];
  /** The share that a trim would free. */
  trimmable: number;
}

const KIND_NAMES = { summary: 'Summary', prompt: 'Prompts', reply: 'Replies', result: 'Your commands' };
const MOST_REREADS = 30;

export function windowParts(items: readonly ContextItem[], tokensOf: (item: ContextItem) => number): WindowParts {
  const kinds = new Map<string, { name: string; isTool: boolean; share: number }>();
  const reads = new Map<string, { file: string; times: number; share: number }>();
  const total = items.reduce((sum, item) => sum + tokensOf(item), 0) || 1;
  const add = (name: string, tokens: number, isTool = false) => {
    if (tokens > 0) kinds.set(name, { name, isTool, share: (kinds.get(name)?.share ?? 0) + tokens / total });
  };
  for (const item of items) {
    const { kind, tool, file, estimate } = item;
    const tokens = tokensOf(item);
    const images = Math.min(tokens, (item.images ?? 0) * IMAGE_TOKENS);
    const reasoning = (tokens * (item.reasoning ?? 0)) / (estimate || 1);
    add('Images', images);
    add('Reasoning', reasoning);
    add(tool ?? KIND_NAMES[kind], tokens - images - reasoning, tool !== undefined);
    const { times = 0, share = 0 } = reads.get(file ?? '') ?? {};
    if (file && !item.savings) reads.set(file, { file, times: times + 1, share: share + tokens / total });
  }
  const largestFirst = <T extends { share: number }>(parts: Iterable<T>) =>
    [...parts].sort((a, b) => b.share - a.share);
  return {
    trimmable: oldResults(items).reduce((sum, item) => sum + Math.max(0, tokensOf(item) - NOTE_TOKENS), 0) / total,
    kinds: largestFirst(kinds.values()),
    rereads: largestFirst(reads.values())
      .filter(({ times }) => times > 1)
      .slice(0, MOST_REREADS),
  };
}
