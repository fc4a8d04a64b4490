import { formatTokens } from '../base/text/format';
import { CACHE_READ, CACHE_WRITE, CALLS, INPUT, NANO, OUTPUT, PREMIUM } from '../events/usage';
import type { Tally } from './report';
import { tokensIn } from './report';

const NANO_PER_CREDIT = 1e9;
export const UNKNOWN = '–';

export const creditsOf = ({ amounts }: Tally): number | null => amounts[NANO] && amounts[NANO] / NANO_PER_CREDIT;

/** Whole from 100 on, and with two figures below that. */
export function formatAmount(amount: number): string {
  if (amount > 0 && amount < 0.005) return '<0.01';
  const [whole = '', fraction = ''] = amount.toFixed(amount >= 100 ? 0 : amount >= 10 ? 1 : 2).split('.');
  return `${whole.replace(/\B(?=(?:\d{3})+$)/g, ',')}.${fraction}`.replace(/\.0*$|(?<=\.\d)0$/, '');
}

const figure = (value: number | null, format: (value: number) => string, isShort: boolean) =>
  value === null ? UNKNOWN : (isShort ? '≥' : '') + format(value);

const MEASURES = [
  {
    unit: 'credits',
    short: 'cr',
    gap: 'lacksCost',
    of: (tally: Tally) => Number(creditsOf(tally)),
    format: formatAmount,
  },
  {
    unit: 'premium',
    short: 'req',
    gap: 'lacksCost',
    of: ({ amounts }: Tally) => Number(amounts[PREMIUM]),
    format: formatAmount,
  },
  { unit: 'tokens', short: 'tok', gap: 'lacksTokens', of: tokensIn, format: formatTokens },
] as const;

/** The best measure that the records have: credits, else premium requests, else tokens. */
export const measureOf = (tally: Tally) => MEASURES.find(({ of }) => of(tally) > 0);

/** In a few characters. Empty if nothing is known. */
export function costText(tally: Tally | undefined): string {
  if (!tally) return '';
  const { short, gap, of, format } = measureOf(tally) ?? MEASURES[0];
  if (short === 'cr' && creditsOf(tally) === null) return '';
  return `${figure(of(tally), format, tally[gap])} ${short}`;
}

/** The columns of every table of usage, on screen and on the command line. */
export const USAGE_COLUMNS: { title: string; cell(tally: Tally): string }[] = [
  { title: 'Credits', cell: (tally) => figure(creditsOf(tally), formatAmount, tally.lacksCost) },
  {
    title: 'Premium',
    cell: ({ amounts, lacksCost }) => figure(amounts[PREMIUM], formatAmount, lacksCost && amounts[PREMIUM] !== 0),
  },
  { title: 'Input', cell: ({ amounts, lacksTokens }) => figure(amounts[INPUT], formatTokens, lacksTokens) },
  {
    title: 'Cached',
    cell: ({ amounts: [, input, cacheRead] }) =>
      input && cacheRead !== null ? `${Math.round((100 * cacheRead) / input)}%` : UNKNOWN,
  },
  { title: 'Output', cell: ({ amounts, lacksTokens }) => figure(amounts[OUTPUT], formatTokens, lacksTokens) },
  { title: 'Calls', cell: ({ amounts }) => figure(amounts[CALLS], formatAmount, false) },
];

export const PARTIAL_NOTE = '≥ is at least: some calls have no full record. – is not recorded.';

export const tallyJson = (tally: Tally) => ({
  credits: creditsOf(tally),
  premiumRequests: tally.amounts[PREMIUM] && Number(tally.amounts[PREMIUM].toFixed(6)),
  input: tally.amounts[INPUT],
  cacheRead: tally.amounts[CACHE_READ],
  cacheWrite: tally.amounts[CACHE_WRITE],
  output: tally.amounts[OUTPUT],
  calls: tally.amounts[CALLS] ?? 0,
  isPartial: tally.lacksCost || tally.lacksTokens,
});
