import { formatLineCounts } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { describeCut } from '../../rewind/describe';
import { filesIn, type PlannedFile, type RewindPlan, type Scope } from '../../rewind/plan';

const SHORT_DIFF = { files: 20, lines: 20 };

export const nameOf = (file: PlannedFile): string => oneLine(file.name, 4096);

/** The files in groups, each with the start of its diff. `kept` are those that the user unticked. */
export function previewText(plan: RewindPlan, scope: Scope, kept: ReadonlySet<PlannedFile>, isWhole: boolean): string {
  let diffs = 0;
  const linesOf = (file: PlannedFile) => {
    const action = kept.has(file) ? 'keep' : file.isOptional ? 'leave' : file.action;
    const counts = kept.has(file) ? '' : formatLineCounts(file.added, file.removed);
    const title = `  ${action.padEnd(8)}  ${[nameOf(file), counts, file.why && `(${file.why})`].filter(Boolean).join('  ')}`;
    if (kept.has(file) || file.diff.length === 0 || (!isWhole && ++diffs > SHORT_DIFF.files)) return [title];
    const diff = isWhole ? file.diff : file.diff.slice(0, SHORT_DIFF.lines);
    const more = diff.length < file.diff.length ? ['… --diff shows the rest'] : [];
    return [title, ...[...diff, ...more].map((line) => `      ${line.replace(/\r$/, '')}`)];
  };
  const files = filesIn(plan, scope);
  const [left, written] = [
    files.filter(({ action }) => action === 'leave'),
    files.filter(({ action, isOptional }) => action !== 'leave' && !isOptional),
  ];
  const inside = written.filter(({ isOutside }) => !isOutside);
  const groups: [string, PlannedFile[]][] = [
    ['Changed by the agent:', inside.filter(({ fromScan }) => !fromScan)],
    [
      'Changed while a command ran, perhaps by someone else (--keep leaves one):',
      inside.filter(({ fromScan }) => fromScan),
    ],
    [
      "Outside the session's folders, each only with a yes of its own (--outside):",
      written.filter(({ isOutside }) => isOutside),
    ],
    ["Perhaps not this session's work, so left (--file takes one back):", files.filter(({ isOptional }) => isOptional)],
    ['Cannot go back:', left],
  ];
  const heading =
    scope === 'files' ? `Files go back to before turn ${plan.turn}. The conversation stays.` : describeCut(plan);
  return [
    `${heading}\nTurn ${plan.turn}: ${oneLine(plan.prompt, 200)}`,
    ...groups.flatMap(([title, members]) =>
      members.length > 0 ? [title, ...members.flatMap(linesOf)].join('\n') : [],
    ),
    ...(scope === 'conversation' ? ['The files stay as they are.'] : plan.gaps),
  ].join('\n\n');
}
