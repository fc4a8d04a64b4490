import { formatBytes, formatTokens } from '../../base/text/format';
import { type CountTokens, estimateTokens, loadTokenizer } from '../../base/text/tokens';
import { IMAGE_TOKENS } from '../../store/index/messages';
import { tokenFactorOf } from '../../store/index/models';
import { digestOf, MOST_TEXT_BYTES } from './content';
import type { Gathered } from './gather';
import { nameLargest } from './members';
import type { Part } from './parts';
import type { Price, ReferenceOptions } from './reference';

const MOST_REMEMBERED = 50_000;
const COUNTED_WITHOUT_BUDGET = 300_000;
/** Copilot's words around each attached path. */
const LISTING_TOKENS = 8;

const remembered = new Map<string, number>();

/** The same files are priced again at each key. */
export async function rememberingCounter(): Promise<CountTokens> {
  const count = await loadTokenizer();
  return (text) => {
    const key = digestOf(text);
    if (remembered.size > MOST_REMEMBERED) remembered.clear();
    if (!remembered.has(key)) remembered.set(key, count(text));
    return remembered.get(key) as number;
  };
}

/** A token is at least a byte, so a small set fits without the tokenizer being asked. */
export const surelyFits = (parts: Part[], options: ReferenceOptions): boolean =>
  parts.reduce((sum, part) => sum + tokensOf(part, Buffer.byteLength, options), 0) <= (options.budget ?? Infinity);

function tokensOf({ text, unreadBytes = 0, attachment, image }: Part, count: CountTokens, { model }: ReferenceOptions) {
  const listing = text === undefined && attachment ? count(attachment.path) + LISTING_TOKENS : 0;
  const written = text === undefined ? 0 : count(`${text}\n\n`);
  return Math.ceil(tokenFactorOf(model) * (written + listing + unreadBytes / 4)) + (image ? IMAGE_TOKENS : 0);
}

export function costOf(
  gathered: Gathered[],
  options: ReferenceOptions,
  count: CountTokens,
): Pick<Price, 'references' | 'tokens' | 'refusal'> {
  const { budget } = options;
  const sized: { name: string; size: number }[] = [];
  let tokens = 0;
  const references = gathered.map(({ reference, parts }) => {
    const before = tokens;
    for (const part of parts ?? []) {
      // Once the set is known not to fit, exact figures are not worth the wait.
      const size = tokensOf(part, tokens > (budget ?? COUNTED_WITHOUT_BUDGET) ? estimateTokens : count, options);
      sized.push({ name: part.name, size });
      tokens += size;
    }
    return { ...reference, tokens: parts && tokens - before };
  });

  const refusals = references.flatMap(({ label, fault }) => (fault ? `@${label} ${fault}` : []));
  const isOverBudget = budget !== undefined && tokens > Math.max(0, budget);
  if (isOverBudget || gathered.some(({ parts }) => parts?.some((part) => part.unreadBytes))) {
    const room = isOverBudget ? formatTokens(Math.max(0, budget)) : `${formatBytes(MOST_TEXT_BYTES)} of text`;
    const largest = nameLargest(sized, (size) => `~${formatTokens(size)}`);
    const advice = references.some(({ kind }) => kind === 'piped')
      ? 'Pipe in less, as through tail.'
      : 'Name fewer files, or lines (@file:10-40).';
    refusals.push(
      `The references take ~${formatTokens(tokens)} tokens, and there is room for ${room}. The largest: ${largest}. ${advice}`,
    );
  }
  return { references, tokens, refusal: refusals.join('\n') || undefined };
}
