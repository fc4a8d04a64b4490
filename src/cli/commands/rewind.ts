import path from 'node:path';
import { UserError } from '../../base/errors';
import { rewindSession } from '../../operations/rewind';
import { describeNothingDone, describeRewound } from '../../rewind/describe';
import { directPath } from '../../rewind/observe';
import type { RewindChoice, RewindPlan } from '../../rewind/plan';
import { filesIn, type PlannedFile, type Scope } from '../../rewind/plan';
import { resolveSession } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import { contains } from '../../workspace/containment';
import type { Invocation } from '../invocation';
import { commandLineOperator } from '../operator';
import { ask, confirm, isYes, report } from '../output';
import { nameOf, previewText } from './rewind-preview';

interface Flags {
  conversation?: boolean;
  files?: boolean;
  file?: string;
  keep?: string[];
  keepScanned?: boolean;
  outside?: string[];
  diff?: boolean;
}

function scopeOf({ conversation, files, file }: Flags): Scope {
  if (conversation && file !== undefined)
    throw new UserError('--file leaves the conversation alone, so it cannot go with --conversation.');
  if (file !== undefined) return 'files';
  if (Boolean(conversation) === Boolean(files)) return 'both';
  return files ? 'files' : 'conversation';
}

/** A path is as the preview shows it, or starts from the current folder. A mistyped one must not pass unnoticed. */
function pick(files: readonly PlannedFile[], given: readonly string[] | undefined, cwd: string): PlannedFile[] {
  return (given ?? []).flatMap((name) => {
    const shown = files.filter((file) => file.name === name);
    const found = shown.length > 0 ? shown : files.filter((file) => file.path === directPath(path.resolve(cwd, name)));
    if (found.length === 0) throw new UserError(`${name} is not among the files of this rewind. --dry-run lists them.`);
    return found;
  });
}

const jsonOf = (id: string, plan: RewindPlan, scope: Scope, kept: ReadonlySet<PlannedFile>) => ({
  id,
  scope,
  turn: plan.turn,
  turns: scope === 'files' ? 0 : plan.turns,
  checkpoints: scope === 'files' ? 0 : plan.checkpoints.length,
  prompt: plan.prompt,
  files: filesIn(plan, scope).map((file) => {
    const { path, action, why = null, fromScan, isOutside, isOptional, added, removed, diff } = file;
    const shown = kept.has(file) ? 'keep' : isOptional ? 'leave' : action;
    return { path, action: shown, why, fromScan, isOutside, isOptional, added, removed, diff: diff.join('\n') };
  }),
  gaps: plan.gaps,
});

/** Shows the plan as the flags narrow it, and asks. */
async function choose(
  { environment, flags }: Invocation<Flags>,
  plan: RewindPlan,
  kept: ReadonlySet<PlannedFile>,
  json: object,
): Promise<RewindChoice | undefined> {
  const scope = scopeOf(flags);
  const files = filesIn(plan, scope);
  const agreed = new Set(pick(files, flags.outside, environment.cwd));
  const wanted = files.filter((file) => file.action !== 'leave' && !file.isOptional && !kept.has(file));
  if (scope === 'files' && wanted.length + plan.folders === 0 && !flags.dryRun) {
    const left = files.flatMap(({ path, name, why, action, isOptional }) =>
      action === 'leave' || isOptional ? { path, name, why: why ?? '' } : [],
    );
    throw new UserError([describeNothingDone({ turn: plan.turn, left }), ...plan.gaps].join(' '));
  }
  const text = previewText(plan, scope, kept, Boolean(flags.diff));
  if (!(await confirm(flags, { text: `${text}\n`, json, question: 'Go back?' }))) return undefined;
  for (const file of flags.yes ? [] : wanted.filter((file) => file.isOutside && !agreed.has(file)))
    if (isYes(await ask(`Also ${file.action} ${nameOf(file)}? [y/N]`))) agreed.add(file);
  return {
    scope,
    paths: wanted.map(({ path }) => path),
    confirmedOutside: wanted.filter((file) => agreed.has(file)).map(({ path }) => path),
  };
}

async function goBack(invocation: Invocation<Flags>, turn: number | 'last'): Promise<void> {
  const { environment, args, flags } = invocation;
  const scope = scopeOf(flags);
  const ref = await resolveSession(environment, args[0] as string);
  const isInProject = flags.file !== undefined && contains(summarize(ref).cwd, environment.cwd);
  const only = isInProject ? path.resolve(environment.cwd, flags.file as string) : flags.file;
  const keptIn = (plan: RewindPlan) => {
    const files = filesIn(plan, scope);
    return [...pick(files, flags.keep, environment.cwd), ...files.filter((file) => flags.keepScanned && file.fromScan)];
  };
  let json = {};
  const rewound = await rewindSession(commandLineOperator(invocation), ref, { turn, only, keptIn }, (plan) => {
    const kept = new Set(keptIn(plan));
    json = jsonOf(ref.id, plan, scope, kept);
    return choose(invocation, plan, kept, json);
  });
  if (!rewound) return;
  await report(
    flags,
    { ...json, restored: rewound.restored, left: rewound.left.map(({ path, why }) => ({ path, why })) },
    `${describeRewound(rewound)} \`ctxdeck redo ${ref.id}\` takes it back.`,
  );
}

export const undo = (invocation: Invocation<Flags>): Promise<void> => goBack(invocation, 'last');

export async function rewind(invocation: Invocation<Flags>): Promise<void> {
  const turn = invocation.args[1]?.trim() ?? '';
  if (!/^\d{1,9}$/.test(turn))
    throw new UserError(`"${turn}" is not the number of a turn. \`ctxdeck show\` lists them, from 1.`);
  await goBack(invocation, Number(turn));
}
