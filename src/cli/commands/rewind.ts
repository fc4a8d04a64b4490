import path from 'node:path';
import { UserError } from '../../base/errors';
import { describeNothingDone, describeRewound } from '../../rewind/describe';
import { directPath } from '../../rewind/observe';
import { filesIn, type PlannedFile, type Scope } from '../../rewind/plan';
import { applyRewind, assertIdle, planRewind } from '../../rewind/rewind';
import { resolveSession } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import type { SessionRef } from '../../store/home/layout';
import { interruptedChange, recoverSession } from '../../store/journal/change';
import { remarksOn } from '../../store/journal/restore';
import { contains } from '../../workspace/containment';
import { ask, confirm, report, warn } from '../output';
import type { CommonFlags, Invocation } from '../subcommands';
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

/** The preview has to start from a whole session. */
async function settle(ref: SessionRef, flags: CommonFlags): Promise<void> {
  const interrupted = interruptedChange(ref);
  if (flags.dryRun) return interrupted && warn(interrupted.text);
  assertIdle(ref);
  if (!interrupted) return;
  for (const restored of await recoverSession(ref))
    warn([`An interrupted ${restored.entry.action} was taken back first.`, ...remarksOn(restored)].join(' '));
}

async function goBack({ environment, args, flags }: Invocation<Flags>, turn: number | 'last'): Promise<void> {
  const scope = scopeOf(flags);
  const ref = await resolveSession(environment, args[0] as string);
  await settle(ref, flags);
  const isInProject = flags.file !== undefined && contains(summarize(ref).cwd, environment.cwd);
  const only = isInProject ? path.resolve(environment.cwd, flags.file as string) : flags.file;
  const keptIn = (files: readonly PlannedFile[]) => [
    ...pick(files, flags.keep, environment.cwd),
    ...files.filter((file) => flags.keepScanned && file.fromScan),
  ];
  const whole = await planRewind(environment, ref, turn, { only });
  const keptPaths = keptIn(filesIn(whole, scope)).map(({ path }) => path);
  // A file that is kept from coming back can make another one the last copy.
  const plan = keptPaths.length > 0 ? await planRewind(environment, ref, turn, { only, kept: keptPaths }) : whole;
  const files = filesIn(plan, scope);
  const kept = new Set(keptIn(files));
  const agreed = new Set(pick(files, flags.outside, environment.cwd));
  const wanted = files.filter((file) => file.action !== 'leave' && !file.isOptional && !kept.has(file));
  if (scope === 'files' && wanted.length + plan.folders === 0 && !flags.dryRun) {
    const left = files.flatMap(({ path, name, why, action, isOptional }) =>
      action === 'leave' || isOptional ? { path, name, why: why ?? '' } : [],
    );
    throw new UserError([describeNothingDone({ turn: plan.turn, left }), ...plan.gaps].join(' '));
  }
  const json = {
    id: ref.id,
    scope,
    turn: plan.turn,
    turns: scope === 'files' ? 0 : plan.turns,
    checkpoints: scope === 'files' ? 0 : plan.checkpoints.length,
    prompt: plan.prompt,
    files: files.map((file) => {
      const { path, action, why = null, fromScan, isOutside, isOptional, added, removed, diff } = file;
      return {
        path,
        action: kept.has(file) ? 'keep' : isOptional ? 'leave' : action,
        why,
        fromScan,
        isOutside,
        isOptional,
        added,
        removed,
        diff: diff.join('\n'),
      };
    }),
    gaps: plan.gaps,
  };
  const text = previewText(plan, scope, kept, Boolean(flags.diff));
  if (!(await confirm(flags, { text: `${text}\n`, json, question: 'Go back?' }))) return;
  for (const file of flags.yes ? [] : wanted.filter((file) => file.isOutside && !agreed.has(file)))
    if (/^y(?:es)?$/i.test((await ask(`Also ${file.action} ${nameOf(file)}? [y/N]`)) ?? '')) agreed.add(file);
  const rewound = await applyRewind(environment, ref, plan, {
    scope,
    paths: wanted.map(({ path }) => path),
    confirmedOutside: wanted.filter((file) => agreed.has(file)).map(({ path }) => path),
  });
  const left = rewound.left.map(({ path, why }) => ({ path, why }));
  await report(
    flags,
    { ...json, restored: rewound.restored, left },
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
