/**
 * One line of a ledger. Its head is given whole or not at all, and its body as far as there is room. Both are made
 * on demand, because few of a long session's facts fit.
 */
export interface Fact {
  turn: number;
  head: () => string;
  body?: () => string;
  /** The share of a clipped body that comes from its start. An error is usually at the end. */
  headShare?: number;
}
