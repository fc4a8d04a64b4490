import { fieldsOf, listOf, optionalText } from '../../../base/fields';
import type { Model } from '../../../model/language-model';

type StreamPart = Awaited<ReturnType<Model['doStream']>>['stream'] extends ReadableStream<infer Part> ? Part : never;

/**
 * The reasoning of one reply that its provider wants back with the results of the reply's calls. Each form goes back
 * only as it came, because a server that does not give a field may refuse it.
 */
export class Thoughts {
  /** `reasoning_content`, as DeepSeek and Kimi give it. */
  content?: string;
  /** Anthropic's thinking blocks, by their id in the stream. */
  readonly blocks = new Map<string, { text: string; signature: string } | { text: ''; redactedData: string }>();
  /** Gemini's thought signature of each call, in the order of the calls. */
  readonly signatures: (string | undefined)[] = [];

  constructor(private readonly isAnthropic: boolean) {}

  get text(): string {
    return this.content ?? Array.from(this.blocks.values(), ({ text }) => text).join('');
  }

  push(part: StreamPart): void {
    if (part.type === 'raw') {
      // The SDK's own parts do not tell this field from `reasoning`.
      const { reasoning_content: delta } = fieldsOf(fieldsOf(listOf(fieldsOf(part.rawValue).choices)[0]).delta);
      if (typeof delta === 'string') this.content = (this.content ?? '') + delta;
    } else if (part.type === 'tool-call')
      this.signatures.push(optionalText(part.providerMetadata?.provider?.thoughtSignature));
    else if (this.isAnthropic && part.type === 'reasoning-start') {
      const redactedData = optionalText(part.providerMetadata?.anthropic?.redactedData);
      this.blocks.set(part.id, redactedData ? { text: '', redactedData } : { text: '', signature: '' });
    } else if (part.type === 'reasoning-delta') {
      const block = this.blocks.get(part.id);
      if (!block || !('signature' in block)) return;
      block.text += part.delta;
      block.signature += optionalText(part.providerMetadata?.anthropic?.signature) ?? '';
    }
  }
}

/** Those of the running turn, by the id of each reply's first call. */
export type TurnThoughts = Map<string | undefined, Thoughts>;
