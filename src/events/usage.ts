import { type Fields, fieldsOf, listOf, textOf } from '../base/fields';

type Known = number | null;

/**
 * What some model calls took. `null` is unknown, which is not zero. `input` includes the cache's part, and `nano` is
 * in billionths of a credit. It is an array because a store's caches hold very many.
 */
export type Amounts = [
  calls: Known,
  input: Known,
  cacheRead: Known,
  cacheWrite: Known,
  output: Known,
  nano: Known,
  premium: Known,
];

export const CALLS = 0;
export const INPUT = 1;
export const CACHE_READ = 2;
export const CACHE_WRITE = 3;
export const OUTPUT = 4;
export const NANO = 5;
export const PREMIUM = 6;
export const NOTHING: Readonly<Amounts> = [null, null, null, null, null, null, null];

/** It changes `total`, which saves an array for each of very many additions. */
export function addTo(total: Amounts, more: Readonly<Amounts>): Amounts {
  for (let at = 0; at < total.length; at++) if (more[at] !== null) total[at] = (total[at] ?? 0) + Number(more[at]);
  return total;
}

export const sum = (a: Readonly<Amounts>, b: Readonly<Amounts>): Amounts => addTo([...a], b);

/** What `a` has beyond `b`. Fractions of a request do not add up exactly. */
export const excess = (a: Readonly<Amounts>, b: Readonly<Amounts>): Amounts =>
  a.map((own, at) => (own === null ? null : own - Number(b[at]) < 1e-9 ? 0 : own - Number(b[at]))) as Amounts;

export const amountOf = (value: unknown): Known =>
  typeof value === 'number' && value >= 0 && value < 2 ** 53 ? value : null;

/** One call or compaction, as Copilot and ctxdeck record it. */
export interface CallUsage {
  model?: string;
  amounts: Amounts;
  /** It was billed in credits, and not all of them were reported. */
  lacksCredits?: true;
}

/** A compaction's own count of cache writes is always 0, and its bill has the real one. */
export const cacheWritesIn = (details: unknown): Known =>
  amountOf(fieldsOf(listOf(details).find((detail) => fieldsOf(detail).tokenType === 'cache_write')).tokenCount);

export function callUsageOf(usage: Fields): CallUsage {
  const { tokenDetails, totalNanoAiu } = fieldsOf(usage.copilotUsage);
  const { aiCreditsStatus: status, initiator = 'user', cost } = usage;
  return {
    model: textOf(usage.model) || undefined,
    amounts: [
      amountOf(usage.requestCount) ?? 1,
      amountOf(usage.inputTokens ?? usage.input),
      amountOf(usage.cacheReadTokens ?? usage.cachedInput),
      amountOf(usage.cacheWriteTokens) || (cacheWritesIn(tokenDetails) ?? amountOf(usage.cacheWriteTokens)),
      amountOf(usage.outputTokens ?? usage.output),
      amountOf(totalNanoAiu),
      // Only the call that a prompt starts is a premium request.
      amountOf(cost) && (initiator === 'user' ? amountOf(cost) : 0),
    ],
    lacksCredits: status === 'partial' || (status === 'unavailable' && usage.isByok === false) || undefined,
  };
}

/** The way back from `callUsageOf`, for the event that ends a compaction. */
export function compactionUsage({ model, amounts }: CallUsage): Fields {
  const [requestCount, inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, totalNanoAiu] = amounts.map(
    (it) => it ?? undefined,
  );
  const copilotUsage = totalNanoAiu === undefined ? undefined : { totalNanoAiu, tokenDetails: [] };
  return { model, requestCount, inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens, copilotUsage };
}

/** The counters of a run's end or of a checkpoint. Only the first has `models`. */
export interface UsageTotals {
  nano: Known;
  premium: Known;
  models?: [model: string, amounts: Amounts][];
}

export const usageTotalsOf = ({ totalNanoAiu, totalPremiumRequests, modelMetrics }: Fields): UsageTotals => ({
  nano: amountOf(totalNanoAiu),
  premium: amountOf(totalPremiumRequests),
  models: Object.entries(fieldsOf(modelMetrics)).map(([model, metrics]) => {
    const { requests, usage, totalNanoAiu: nano } = fieldsOf(metrics);
    const { amounts } = callUsageOf(fieldsOf(usage));
    [amounts[CALLS], amounts[NANO], amounts[PREMIUM]] = [fieldsOf(requests).count, nano, fieldsOf(requests).cost].map(
      amountOf,
    ) as [Known, Known, Known];
    return [model, amounts];
  }),
});
