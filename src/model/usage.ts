import { type Fields, fieldsOf, isFields, listOf, optionalText, textOf } from '../base/fields';

/** What one call used, under the names that Copilot logs. A figure that the provider did not give is absent. */
export interface Usage {
  /** With the cache's reads and writes. */
  inputTokens?: number;
  /** With the reasoning. */
  outputTokens?: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
  reasoningTokens?: number;
  copilotUsage?: { totalNanoAiu: number; tokenDetails: Fields[] };
}

const firstCount = (...values: unknown[]) =>
  values.find((value): value is number => Number.isSafeInteger(value) && (value as number) >= 0);

function copilotUsageOf({ total_nano_aiu: totalNanoAiu, token_details }: Fields): Usage['copilotUsage'] {
  if (typeof totalNanoAiu !== 'number' || totalNanoAiu < 0) return undefined;
  const tokenDetails = listOf(token_details)
    .map(fieldsOf)
    .map((detail) => ({
      tokenType: optionalText(detail.token_type),
      tokenCount: firstCount(detail.token_count),
      batchSize: firstCount(detail.batch_size),
      costPerBatch: firstCount(detail.cost_per_batch),
    }));
  return { totalNanoAiu, tokenDetails: tokenDetails.filter((detail) => !Object.values(detail).includes(undefined)) };
}

/** Reads usage from a stream's own events. The SDK gives it only at the end, and with 0 for what is unknown. */
export class UsageMeter {
  readonly #counts: Fields = {};
  #copilotUsage: Usage['copilotUsage'];

  constructor(private readonly isAnthropic: boolean) {}

  push(event: unknown): void {
    const { type, message, response } = fieldsOf(event);
    for (const { usage, copilot_usage } of [event, message, response].map(fieldsOf)) {
      if (isFields(copilot_usage)) this.#copilotUsage = copilotUsageOf(copilot_usage) ?? this.#copilotUsage;
      for (const [name, value] of Object.entries(fieldsOf(usage))) {
        // Anthropic's first event has only a placeholder for the output, and its last may repeat a count as 0.
        const isPlaceholder = textOf(type) === 'message_start' && name === 'output_tokens';
        if (value !== null && !isPlaceholder && (value !== 0 || !(name in this.#counts))) this.#counts[name] = value;
      }
    }
  }

  /** Undefined while the provider has given no figure. */
  get usage(): Usage | undefined {
    const counts = this.#counts;
    const ofInput = fieldsOf(counts.prompt_tokens_details ?? counts.input_tokens_details);
    const ofOutput = fieldsOf(counts.completion_tokens_details ?? counts.output_tokens_details);
    const read = firstCount(ofInput.cached_tokens, counts.cache_read_input_tokens, counts.prompt_cache_hit_tokens);
    const written = firstCount(ofInput.cache_write_tokens, counts.cache_creation_input_tokens);
    const given = firstCount(counts.prompt_tokens, counts.input_tokens) ?? 0;
    const input = this.isAnthropic ? given + (read ?? 0) + (written ?? 0) : given;
    // Gemini and xAI count reasoning in the total only.
    const rest = input && !this.isAnthropic ? (firstCount(counts.total_tokens) ?? 0) - input : 0;
    const output = Math.max(firstCount(counts.completion_tokens, counts.output_tokens) ?? 0, rest);
    // No call has 0 tokens: that is how some servers say that they do not count.
    if (!input && !output && !this.#copilotUsage) return undefined;
    return {
      ...(input > 0 && { inputTokens: input, cacheReadTokens: read, cacheWriteTokens: written }),
      ...(output > 0 && {
        outputTokens: output,
        reasoningTokens: firstCount(ofOutput.reasoning_tokens, ofOutput.thinking_tokens),
      }),
      copilotUsage: this.#copilotUsage,
    };
  }
}
