/** A diagnosis as it is shown: the worst first, and each rule once. */
import { type Diagnosis, EFFECTS, type Effect, effectOf, type Finding } from './findings';

export interface Folded {
  list: 'faults' | 'oversized' | 'remarks';
  /** The file and the first few lines. */
  place: string;
  cause: string;
  remedy: string;
}

const LISTS = ['faults', 'oversized', 'remarks'] as const;
const RANKED = Object.keys(EFFECTS) as Effect[];
const NAMED_LINES = 3;

const findingsIn = (diagnosis: Diagnosis) => LISTS.flatMap((list) => diagnosis[list].map((it) => ({ ...it, list })));

function folded(repeats: (Finding & Pick<Folded, 'list'>)[]): Folded {
  const [{ list, file, cause, remedy }] = repeats as [(typeof repeats)[number]];
  const lines = [...new Set(repeats.flatMap(({ line }) => line ?? []))];
  const named = lines.slice(0, NAMED_LINES).join(', ') + (lines.length > NAMED_LINES ? ', …' : '');
  const times = repeats.length > 1 ? ` (and ${repeats.length - 1} more like it)` : '';
  return { list, place: named ? `${file}:${named}` : file, cause: cause + times, remedy };
}

/** Under a heading for each effect. Findings of one rule with one remedy are repeats. */
export function rankedFindings(diagnosis: Diagnosis): { heading: string; effect: Effect; findings: Folded[] }[] {
  const findings = findingsIn(diagnosis);
  return RANKED.flatMap((effect) => {
    const groups = new Map<string, typeof findings>();
    for (const finding of findings.filter((it) => effectOf(it) === effect)) {
      const key = [finding.kind, finding.file, finding.remedy].join('\0');
      if (!groups.get(key)?.push(finding)) groups.set(key, [finding]);
    }
    return groups.size > 0 ? { heading: EFFECTS[effect], effect, findings: [...groups.values()].map(folded) } : [];
  });
}

const worstOf = (diagnosis: Diagnosis) =>
  findingsIn(diagnosis).reduce((worst, it) => Math.min(worst, RANKED.indexOf(effectOf(it))), RANKED.length);

export const worstFirst = (diagnoses: readonly Diagnosis[]): Diagnosis[] =>
  diagnoses
    .map((diagnosis) => ({ diagnosis, rank: worstOf(diagnosis) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ diagnosis }) => diagnosis);
