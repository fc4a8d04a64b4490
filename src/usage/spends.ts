import {
  type Amounts,
  CALLS,
  excess,
  INPUT,
  NANO,
  NOTHING,
  OUTPUT,
  PREMIUM,
  sum,
  type UsageTotals,
} from '../events/usage';
import type { Reading } from '../store/index/readings';

/** What the records do not tell of a call, as bits. The last three are known in sum, but not by turn or by model. */
export const GAPS = { tokens: 1, cost: 2, turnTokens: 4, turnCost: 8, modelCost: 16 } as const;

/** Stands for the model where a log gives one sum for several. */
export const SEVERAL_MODELS = '(several models)';

/** Something that was spent, at the time of the record that first shows it. */
export interface Spend {
  /** `reply` and `total` are worked out from a log that has no record of each call. */
  kind: 'call' | 'compaction' | 'reply' | 'total';
  /** That of its event. */
  id?: string;
  time: number;
  /** Absent if it is a sum over several turns, or its turn is no longer in the log. */
  turn?: number;
  agent?: string;
  model?: string;
  amounts: Amounts;
  gaps: number;
}

const NO_TOKENS = GAPS.tokens | GAPS.turnTokens;
const NO_COST = GAPS.cost | GAPS.turnCost | GAPS.modelCost;

const costOf = (nano: number | null, premium: number | null) =>
  [...NOTHING].with(NANO, nano).with(PREMIUM, premium) as Amounts;
const tokensOf = (amounts: Amounts) => amounts.with(NANO, null).with(PREMIUM, null) as Amounts;
const total = (all: Iterable<Amounts>) => [...all].reduce(sum, [...NOTHING]);
const isExact = ({ kind }: Spend) => kind === 'call' || kind === 'compaction';
const isAny = (amounts: Amounts) => amounts.some(Boolean);

/** The one value that all have, if they do. */
const shared = <T>(values: readonly T[]): T | undefined =>
  values.every((value) => value === values[0]) ? values[0] : undefined;

/**
 * Works out what each reading of one log adds. Some versions of Copilot restart their counters with each run and
 * others go on, and a resume does not name its version, so the figures themselves have to tell.
 */
class SpendFold {
  /** The counters of the last shutdown, with the records since. */
  #models = new Map<string, Amounts>();
  /** The credits and premium requests that have been counted: by the log's counters, and in this run. */
  #cost: Amounts = [...NOTHING];
  #runCost: Amounts = [...NOTHING];
  #hasCheckpoints = false;
  #hasRecords = false;
  /** This run's replies that no record covers, and those of any run that no sum of credits covers yet. */
  #replies: Spend[] = [];
  #unpriced: Spend[] = [];
  /** This run began in the session that this one was forked from, whose own counters cover that part. */
  #isInherited = false;

  constructor(
    private readonly seen: Set<string>,
    private readonly ownReplies: Map<string, Spend>,
  ) {}

  /** Gives what the reading adds. */
  push(reading: Reading): Spend[] {
    const added: Spend[] = [];
    const { id, time, turn, agent } = reading;
    const isNew = !id || (!this.seen.has(id) && Boolean(this.seen.add(id)));
    const add = (spend: Spend) => isNew && added.push(spend);
    switch (reading.kind) {
      case 'run':
        this.#endRun();
        // A log with checkpoints carries its credits over a crash. Any other has lost those of such a run.
        if (!this.#hasCheckpoints) this.#unpriced = [];
        break;
      case 'call':
      case 'compaction': {
        const { kind, model = '', amounts, lacksCredits, isOurs } = reading;
        add({
          kind,
          id,
          time,
          turn,
          agent,
          model,
          amounts,
          gaps: (lacksCredits ? NO_COST : 0) | (amounts[INPUT] === null ? NO_TOKENS : 0),
        });
        if (isOurs) break;
        const cost = costOf(amounts[NANO], amounts[PREMIUM]);
        [this.#cost, this.#runCost] = [sum(this.#cost, cost), sum(this.#runCost, cost)];
        this.#hasRecords ||= kind === 'call';
        if (kind === 'call') this.#models.set(model, sum(this.#models.get(model) ?? NOTHING, amounts));
        break;
      }
      case 'reply': {
        const amounts = [...NOTHING].with(CALLS, 1).with(OUTPUT, reading.output ?? null) as Amounts;
        const known = this.ownReplies.get(id);
        const reply: Spend = known ?? {
          kind: 'reply',
          id,
          time,
          turn,
          agent,
          model: reading.model,
          amounts,
          gaps: NO_TOKENS | NO_COST,
        };
        if (add(reply) && id) this.ownReplies.set(id, reply);
        this.#replies.push(reply);
        this.#unpriced.push(reply);
        this.#isInherited ||= !isNew && !known;
        break;
      }
      case 'checkpoint':
        this.#hasCheckpoints = true;
        if (!this.#hasRecords || this.#unpriced.length > 0) this.#price(reading, this.#cost, [], add);
        break;
      case 'shutdown':
        this.#shutDown(
          reading,
          this.#isInherited || (this.#hasRecords && this.#replies.length === 0) ? undefined : add,
        );
        break;
    }
    return added;
  }

  #endRun(): void {
    [this.#replies, this.#runCost, this.#isInherited] = [[], [...NOTHING], false];
  }

  /** Without `add`, it only moves the counters. */
  #shutDown(reading: Reading & UsageTotals, add?: (spend: Spend) => void): void {
    const [before, now] = [this.#models, new Map(reading.models)];
    const replies = this.#replies;
    const [earlierCalls, calls] = [before, now].map((models) => total(models.values())[CALLS] ?? 0) as [number, number];
    const hasFallen = [...before].some(([model, amounts]) =>
      isAny(tokensOf(excess(amounts, now.get(model) ?? NOTHING))),
    );
    const isCumulative =
      !hasFallen && Math.abs(calls - earlierCalls - replies.length) <= Math.abs(calls - replies.length);
    const grown = [...now].map(([model, amounts]): [string, Amounts] => [
      model,
      excess(amounts, (isCumulative && before.get(model)) || NOTHING),
    ]);
    this.#models = now;
    if (add) this.#count(reading.time, grown, add);
    this.#price(
      reading,
      isCumulative || this.#hasCheckpoints ? this.#cost : this.#runCost,
      this.#hasCheckpoints ? [] : grown,
      add,
    );
    this.#endRun();
  }

  /** Adds the tokens and calls that the run's replies have not shown already. */
  #count(time: number, grown: [string, Amounts][], add: (spend: Spend) => void): void {
    const replies = this.#replies;
    const turn = shared(replies.map((reply) => reply.turn));
    const left = new Map(grown.map(([model, amounts]) => [model, tokensOf(amounts)]));
    const isCovering = Number(total(left.values())[CALLS]) > 0;
    const [named, unnamed] = [true, false].map((isNamed) =>
      replies.filter(({ model = '' }) => left.has(model) === isNamed),
    ) as [Spend[], Spend[]];
    for (const reply of [...named, ...unnamed]) {
      // A sub-agent's reply may not name its model.
      const [model, amounts] =
        [...left].find(([name, own]) => (left.has(reply.model ?? '') ? name === reply.model : own[CALLS])) ?? [];
      if (model !== undefined && amounts) left.set((reply.model = model), excess(amounts, reply.amounts));
      if (isCovering) reply.gaps &= ~(turn === undefined ? GAPS.tokens : NO_TOKENS);
    }
    for (const [model, amounts] of left) add({ kind: 'total', time, turn, model, amounts, gaps: 0 });
  }

  /** Adds the credits and premium requests beyond those `counted`. `grown` splits them by model, as far as it goes. */
  #price(
    reading: Reading & UsageTotals,
    counted: Amounts,
    grown: [string, Amounts][],
    add?: (spend: Spend) => void,
  ): void {
    const { time, nano, premium } = reading;
    const replies = this.#unpriced;
    const turn = replies.length > 0 ? shared(replies.map((reply) => reply.turn)) : reading.turn;
    let rest = excess(costOf(nano, premium), counted);
    this.#cost = counted === this.#cost ? sum(counted, rest) : costOf(nano, premium);
    if (!add) return;
    for (const [model, amounts] of grown) {
      const own = excess(rest, excess(rest, amounts));
      rest = excess(rest, own);
      add({ kind: 'total', time, turn, model, amounts: own, gaps: 0 });
    }
    const model = replies.length > 0 ? (shared(replies.map((reply) => reply.model)) ?? SEVERAL_MODELS) : undefined;
    if (isAny(rest) || grown.length === 0) add({ kind: 'total', time, turn, model, amounts: rest, gaps: 0 });
    if (nano === null && premium === null) return;
    const unknown =
      (turn === undefined ? GAPS.turnCost : 0) | (isAny(rest) && model === SEVERAL_MODELS ? GAPS.modelCost : 0);
    for (const reply of replies) reply.gaps = (reply.gaps & ~NO_COST) | unknown;
    this.#unpriced = [];
  }
}

/**
 * What the logs of one session add. They share their starts, so the totals in one may cover replies in another. Events
 * in `seen` were counted for another session, and `seen` gains the rest.
 */
export function* spendsOf(logs: readonly Iterable<Reading>[], seen: Set<string>): Generator<Spend> {
  const ownReplies = new Map<string, Spend>();
  // A later total may yet fill the gaps of these. The others are given at once, so that they need not all be held.
  const derived: Spend[] = [];
  const isKept = ({ amounts, model }: Spend) => model !== undefined || isAny(amounts);
  for (const readings of logs) {
    const fold = new SpendFold(seen, ownReplies);
    for (const reading of readings)
      for (const spend of fold.push(reading))
        if (isExact(spend)) yield spend;
        else derived.push(spend);
  }
  yield* derived.filter(isKept);
}

/** A row may be stamped a moment after the reply that it paid for. */
const ROW_LAG_MS = 5000;

/**
 * Adds the calls from Copilot's database that a session's logs lack. Where a log has only sums, the rows take their
 * place as far as they go, since a row knows its own time and model.
 */
export function* withRows(spends: Iterable<Spend>, rows: readonly Spend[]): Generator<Spend> {
  if (rows.length === 0) return yield* spends;
  const keyOf = ({ amounts }: Spend) => `${amounts[INPUT] ?? 0} ${amounts[OUTPUT] ?? 0}`;
  const recorded = new Map<string, number>();
  const derived: Spend[] = [];
  for (const spend of spends)
    if (isExact(spend)) {
      recorded.set(keyOf(spend), (recorded.get(keyOf(spend)) ?? 0) + 1);
      yield spend;
    } else derived.push(spend);
  const missing = rows.filter((row) => {
    const count = recorded.get(keyOf(row)) ?? 0;
    recorded.set(keyOf(row), count - 1);
    return count <= 0;
  });
  if (missing.length === 0) return yield* derived;
  derived.sort((a, b) => a.time - b.time);
  const replies = derived.filter(({ kind }) => kind === 'reply');
  let [pool, pooled]: [Amounts, number] = [[...NOTHING], 0];
  const rest = derived.map((spend) => {
    for (let row = missing[pooled]; row && row.time <= spend.time + ROW_LAG_MS; row = missing[++pooled])
      pool = sum(pool, row.amounts);
    const amounts = excess(spend.amounts, pool);
    pool = excess(pool, spend.amounts);
    return { ...spend, amounts, gaps: amounts[CALLS] ? spend.gaps : 0 };
  });
  let nearest = 0;
  const placed = missing.map((row) => {
    const distance = (at: number) => Math.abs((replies[at]?.time ?? Number.POSITIVE_INFINITY) - row.time);
    while (nearest + 1 < replies.length && distance(nearest + 1) <= distance(nearest)) nearest++;
    return distance(nearest) <= ROW_LAG_MS ? { ...row, turn: replies[nearest]?.turn } : row;
  });
  yield* [...rest.filter(({ amounts }) => isAny(amounts)), ...placed];
}

/** The start of a log, and its first call. A fork has one of them in common with its source. */
export function firstsOf(readings: Iterable<Reading>): Reading[] {
  let start: Reading | undefined;
  for (const reading of readings) {
    start ??= reading;
    if (reading.kind !== 'run') return [start, reading];
  }
  return start ? [start] : [];
}
