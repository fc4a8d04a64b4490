import type { EarlierSummary, Observations } from '../history';
import { VERBATIM_TAGS } from '../verbatim';
import { type Fact, type Pen, quoting } from './fact';
import { plainProse } from './prose';

/** Marks a summary whose facts can be had again from the log, so that a later ledger does not copy them. */
export const LEDGER_MARK = 'ctxdeck made this ledger from the session log.';
export const NARRATIVE_TAG = 'model_narrative';

const SECTION = /<([a-z_]+)>([\s\S]*?)<\/\1>/g;
const NARRATIVE = /^<model_narrative>\n([\s\S]*?)\n<\/model_narrative>\n\n<work_done>$/m;
const SKIPPED: readonly string[] = [...VERBATIM_TAGS, 'checkpoint_title', 'left_out'];
/** From the least to the most needed. Reasons and discoveries are what the log gives least well. */
const NEED = ['next_steps', 'history', 'important_files', 'work_done', 'technical_details', 'overview', NARRATIVE_TAG];

function sectionsOf(summary: string): { tag: string; text: string }[] {
  if (summary.includes(`<overview>\n${LEDGER_MARK}`))
    return [{ tag: NARRATIVE_TAG, text: NARRATIVE.exec(summary)?.[1] ?? '' }];
  const sections = Array.from(summary.matchAll(SECTION), ([, tag = '', text = '']) => ({ tag, text: text.trim() }));
  return [
    { tag: 'text', text: summary.replace(SECTION, '').trim() },
    ...sections.filter(({ tag }) => !SKIPPED.includes(tag)),
  ];
}

/** After this much more work, what a summary had as still to do has mostly been done, and would be done again. */
const OUTDATING_CALLS = 30;

const withoutPlans = (sections: ReturnType<typeof sectionsOf>) =>
  sections.flatMap(({ tag, text }) =>
    tag === 'next_steps' ? [] : { tag, text: text.replace(/^\s*- \[ \] .*\n?/gm, '') },
  );

/** What a model wrote in earlier summaries, and all of the summary that a handoff began with. */
export function earlierFacts({ summaries, calls }: Observations, pen: Pen): Fact[] {
  const facts = new Map<string, Fact>();
  for (const summary of summaries) {
    const isOutdated = (calls.at(-OUTDATING_CALLS)?.at ?? 0) > summary.at;
    const sections = isOutdated ? withoutPlans(sectionsOf(summary.text)) : sectionsOf(summary.text);
    for (const { tag, text } of sections.sort((a, b) => NEED.indexOf(a.tag) - NEED.indexOf(b.tag))) {
      const label = `As of turn ${summary.turn}, ${tag.replaceAll('_', ' ')}: `;
      facts.delete(text);
      if (text)
        facts.set(
          text,
          quoting(summary, label, () => plainProse(text), pen),
        );
    }
  }
  return [...facts.values()];
}

/** How many characters of earlier summaries a ledger may quote. */
export const earlierLength = (summaries: readonly EarlierSummary[]): number =>
  summaries.flatMap(({ text }) => sectionsOf(text)).reduce((sum, { text }) => sum + text.length, 0);
