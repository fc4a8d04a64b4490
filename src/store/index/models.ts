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
  source: 'settings' | 'log' | 'table';
}

/** `settings` maps lower-case model names to limits. */
export function limitOf(
  model: string | undefined,
  logged: number | undefined,
  settings: Record<string, number>,
): Limit | undefined {
  const name = model?.toLowerCase() ?? '';
  if (Object.hasOwn(settings, name)) return { tokens: settings[name] as number, source: 'settings' };
  if (logged) return { tokens: logged, source: 'log' };
  const known = lookUp(PROMPT_LIMITS, name);
  return known ? { tokens: known, source: 'table' } : undefined;
}
