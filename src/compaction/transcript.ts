import type { CountTokens } from '../base/text/tokens';
import { argumentsText } from '../events/calls';
import type { Message } from '../store/index/messages';
import { clip, clipMiddle } from './clip';

const MASKED_TOKENS = 40;
const MAX_PARTS = 8;

function textOf(message: Message): string {
  if (message.role === 'user') return `[user]\n${message.text}`;
  if (message.role === 'tool') return `[tool result${message.ok ? '' : ', failed'}]\n${message.text}`;
  const calls = message.calls.map((call) => `[call] ${call.name} ${argumentsText(call)}`);
  return ['[assistant]', message.text, ...calls].filter(Boolean).join('\n');
}

/** A call's arguments may hold a whole file, so they go with the output. */
function masked(message: Message, count: CountTokens): string {
  if (message.role === 'user') return textOf(message);
  if (message.role === 'tool') return textOf({ ...message, text: clipMiddle(message.text, MASKED_TOKENS, count) });
  const calls = message.calls.map((call) => ({ ...call, args: clip(argumentsText(call), 2 * MASKED_TOKENS, count) }));
  return textOf({ ...message, calls });
}

/**
 * A context as plain text in parts of at most `room` tokens. If it needs more than one, old tool output is masked
 * first. Of a history that needs too many even then, the middle is left out.
 */
export function transcriptParts(messages: readonly Message[], room: number, count: CountTokens): string[] {
  const blocks: { text: string; tokens: number }[] = [];
  const blockOf = (whole: string) => {
    const text = clipMiddle(whole, room - 2, count);
    return { text, tokens: count(text) + 1 };
  };
  // From the newest back, so that nothing is counted that cannot be sent.
  let total = 0;
  let from = messages.length;
  while (from > 1 && total < (MAX_PARTS - 2) * room) {
    blocks.push(blockOf(masked(messages[--from] as Message, count)));
    total += blocks.at(-1)?.tokens ?? 0;
  }
  const [first] = messages;
  if (from > 1) blocks.push(blockOf(`[${from - 1} messages are left out here]`));
  if (first) blocks.push(blockOf(masked(first, count)));
  let spare = room - blocks.reduce((sum, block) => sum + block.tokens, 0);
  for (let at = 0; from <= 1 && spare > 0 && at < blocks.length; at++) {
    const whole = blockOf(textOf(messages[messages.length - 1 - at] as Message));
    const growth = whole.tokens - (blocks[at]?.tokens ?? 0);
    if (growth > spare) break;
    blocks[at] = whole;
    spare -= growth;
  }
  const parts: { texts: string[]; tokens: number }[] = [];
  for (const { text, tokens } of blocks.reverse()) {
    const part = parts.at(-1);
    if (part && part.tokens + tokens <= room) {
      part.texts.push(text);
      part.tokens += tokens;
    } else parts.push({ texts: [text], tokens });
  }
  return parts.map(({ texts }) => texts.join('\n\n'));
}
