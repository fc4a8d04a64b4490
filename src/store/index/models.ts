/**
 * Prompt limits on Copilot's default tier, for logs that record none. The first match wins. A model that is priced in
 * two tiers has the size at which its price rises. docs/reference.md names the sources.
 */
const PROMPT_LIMITS: [RegExp, number][] = [
  [/^claude-.*-1m\b/, 936_000],
  [/^claude-haiku-4[.-]5/, 136_000],
  [/^claude-haiku-5[.-]5/, 100_000],
  [/^claude-(?:sonnet|opus)-4[.-]5/, 168_000],
  [/^claude-(?:sonnet|opus|fable)-(?:4[.-][6-9]|5)/, 200_000],
  [/^claude-sonnet-4(?:-\d{8})?$/, 128_000],
  [/^gpt-(?:4\.1|4o)$/, 64_000],
  [/^gpt-5(?:\.1)?(?:-|$)/, 128_000],
  [/^gpt-5\.6-luna$/, 200_000],
  [/^gpt-5\.[2-6]/, 272_000],
  [/^gpt-6(?:-(?:sol|luna|astra)|\.1-sol)$/, 272_000],
  [/^gemini-3\.[78]-flash$/, 936_000],
  [/^gemini-4-argon$/, 850_000],
  [/^grok-4\.[5-7]$/, 200_000],
  [/^kimi-k3$/, 917_504],
  [/^mai-code-1\.1-flash$/, 128_000],
];

/** The same for a session that has chosen the long context tier. A model that is not here has only one tier. */
const LONG_PROMPT_LIMITS: [RegExp, number][] = [
  [/^claude-haiku-5[.-]5/, 872_000],
  [/^claude-(?:sonnet|opus|fable)-(?:4[.-][6-9]|5)/, 936_000],
  [/^gpt-(?:5\.[45]|5\.6-\w+|6-(?:sol|luna|astra)|6\.1-sol)$/, 922_000],
  [/^grok-4\.[5-7]$/, 372_000],
];

/** Copilot's count for a Claude model, over the o200k_base count of the same text. */
const CLAUDE_FACTORS: [RegExp, number][] = [
  [/haiku|-4(?:[.-][01]\b|-\d{8}$|$)/, 1],
  [/sonnet-4[.-]5/, 1.1],
  [/opus-4[.-]5/, 1.15],
  [/-4[.-]6\b/, 1.17],
  [/./, 1.2],
];

const lookUp = (table: [RegExp, number][], model: string) =>
  table.find(([pattern]) => pattern.test(model.toLowerCase()))?.[1];

export const isClaude = (model: string | undefined): model is string => /claude/i.test(model ?? '');

export const tokenFactorOf = (model: string | undefined): number =>
  (isClaude(model) && lookUp(CLAUDE_FACTORS, model)) || 1;

export interface Limit {
  tokens: number;
  source: 'copilot' | 'settings' | 'provider' | 'log' | 'store' | 'tier' | 'table';
  /** Set if ctxdeck's own engine logged it, with what the log says apart from that. It may have been a setting. */
  own?: { otherwise?: Limit };
}

/** Each completes "The limit is from". */
export const LIMIT_ORIGINS: Record<Limit['source'], string> = {
  copilot: 'the running Copilot',
  settings: 'the settings',
  provider: "the provider's setup",
  log: "this session's log",
  store: "another session's log",
  tier: 'the long context table',
  table: 'the model table',
};

/** The limits that logs have recorded, by `limitKey`. */
export type RecordedLimits = Record<string, { tokens: number; time: number }>;

export interface ModelInUse {
  model?: string;
  isLongContext?: boolean;
}

export const limitKey = ({ model = '', isLongContext }: ModelInUse): string =>
  `${model.toLowerCase()} ${isLongContext ? 'long' : 'default'}`;

/** What the logs say of a model on a tier: the session's own, then any other, and then the mere choice of tier. */
export function loggedLimitOf(use: ModelInUse, own: RecordedLimits, store: RecordedLimits = {}): Limit | undefined {
  const key = limitKey(use);
  return firstOf({
    log: own[key]?.tokens,
    store: store[key]?.tokens,
    tier: use.isLongContext ? lookUp(LONG_PROMPT_LIMITS, use.model ?? '') : undefined,
  });
}

export function firstOf(sources: Partial<Record<Limit['source'], number>>): Limit | undefined {
  const [source, tokens] = Object.entries(sources).find(([, tokens]) => tokens) ?? [];
  return tokens ? { tokens, source: source as Limit['source'] } : undefined;
}

export interface LimitSources {
  /** From the settings, by lower-case model name. */
  limits: Record<string, number>;
  /** The one that is configured. The next turn of a session with its model, or with none yet, goes to it. */
  provider?: { model: string; maxPromptTokens?: number };
}

/** The prompt limit of a session's model, from the first source that has one. */
export function limitOf(
  { model, loggedLimit }: { model?: string; loggedLimit?: Limit },
  { limits, provider }: LimitSources,
): Limit | undefined {
  if (loggedLimit?.source === 'copilot') return loggedLimit;
  const name = (model ?? provider?.model ?? '').toLowerCase();
  const isProviders = provider && [name, ''].includes(provider.model.toLowerCase());
  const configured = firstOf({
    settings: Object.hasOwn(limits, name) ? limits[name] : undefined,
    provider: isProviders ? provider.maxPromptTokens : undefined,
  });
  // Where the provider is set up, a setting that is no longer there has been withdrawn.
  const logged = isProviders && loggedLimit?.own ? loggedLimit.own.otherwise : loggedLimit;
  return configured ?? logged ?? firstOf({ table: lookUp(PROMPT_LIMITS, name) });
}

/** A session as it would be on this model. The limit in its log holds only for the model that it was logged for. */
export const onModel = (logged: { model?: string; loggedLimit?: Limit }, model: string | undefined) => ({
  model,
  loggedLimit: logged.model === model ? logged.loggedLimit : undefined,
});

/** A session with the limit that the store's other logs now give for its model, unless its own log has one. */
export const withStoreLimit = <T extends ModelInUse & { loggedLimit?: Limit }>(session: T, store: RecordedLimits): T =>
  session.loggedLimit?.source === 'log'
    ? session
    : { ...session, loggedLimit: loggedLimitOf(session, {}, store) ?? session.loggedLimit };
