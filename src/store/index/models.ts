/** Prompt limits from Copilot's own catalog, for logs that record none. The first match wins. */
const PROMPT_LIMITS: [RegExp, number][] = [
  [/^claude-.*-1m\b/, 936_000],
  [/^claude-haiku-4[.-]5/, 136_000],
  [/^claude-(?:sonnet|opus)-4[.-]5/, 168_000],
  [/^claude-(?:sonnet|opus|fable)-(?:4[.-][6-9]|5)/, 200_000],
  [/^claude-sonnet-4(?:-\d{8})?$/, 128_000],
  [/^gpt-(?:4\.1|4o)$/, 64_000],
  [/^gpt-5(?:\.1)?(?:-|$)/, 128_000],
  [/^gpt-5\.[2-5]/, 272_000],
];

/** The same for a session that has chosen the long context tier. */
const LONG_PROMPT_LIMITS: [RegExp, number][] = [
  [/^claude-/, 936_000],
  [/^gpt-5\.[45]$/, 922_000],
];

/** Copilot's count for a Claude model, over the o200k_base count of the same text. */
const CLAUDE_FACTORS: [RegExp, number][] = [
  [/haiku/, 1],
  [/-4[.-][0-6]\b|-4(?:-\d{8})?$/, 1.17],
  [/./, 1.2],
];

const lookUp = (table: [RegExp, number][], model: string) =>
  table.find(([pattern]) => pattern.test(model.toLowerCase()))?.[1];

export const longLimitOf = (model: string | undefined): number | undefined => lookUp(LONG_PROMPT_LIMITS, model ?? '');

export const isClaude = (model: string | undefined): model is string => /claude/i.test(model ?? '');

export const tokenFactorOf = (model: string | undefined): number =>
  (isClaude(model) && lookUp(CLAUDE_FACTORS, model)) || 1;

export interface Limit {
  tokens: number;
  source: 'settings' | 'provider' | 'log' | 'table';
}

export interface LimitSources {
  /** From the settings, by lower-case model name. */
  limits: Record<string, number>;
  /** The one that is configured. The next turn of a session with its model, or with none yet, goes to it. */
  provider?: { model: string; maxPromptTokens?: number };
}

/** The prompt limit of a session's model, from the first source that has one. */
export function limitOf(
  { model, loggedLimit }: { model?: string; loggedLimit?: number },
  { limits, provider }: LimitSources,
): Limit | undefined {
  const name = (model ?? provider?.model ?? '').toLowerCase();
  const sources = {
    settings: Object.hasOwn(limits, name) ? limits[name] : undefined,
    provider: provider && [name, ''].includes(provider.model.toLowerCase()) ? provider.maxPromptTokens : undefined,
    log: loggedLimit,
    table: lookUp(PROMPT_LIMITS, name),
  };
  const [source, tokens] = Object.entries(sources).find(([, tokens]) => tokens) ?? [];
  return tokens ? { tokens, source: source as Limit['source'] } : undefined;
}

/** A session as it would be on this model. The limit in its log holds only for the model that it was logged for. */
export const onModel = (logged: { model?: string; loggedLimit?: number }, model: string | undefined) => ({
  model,
  loggedLimit: logged.model === model ? logged.loggedLimit : undefined,
});
