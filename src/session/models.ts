/** Prompt limits, for logs that record none. The first match wins. */
const PROMPT_LIMITS: [RegExp, number][] = [
  [/^claude-.*-1m\b/, 936_000],
  [/^claude-(?:haiku-4|sonnet-4|opus-4)/, 128_000],
  [/^claude-(?:sonnet|opus|fable)-5/, 200_000],
  [/^gpt-(?:4\.1|5)/, 128_000],
];

/** Copilot's count for a Claude model, over the o200k_base count of the same text. */
const CLAUDE_FACTORS: [RegExp, number][] = [
  [/haiku/, 1],
  [/-4[.-][0-6]\b|-4(?:-\d{8})?$/, 1.17],
  [/./, 1.2],
];

const lookUp = (table: [RegExp, number][], model: string) =>
  table.find(([pattern]) => pattern.test(model.toLowerCase()))?.[1];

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
