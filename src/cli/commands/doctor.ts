import os from 'node:os';
import { explain, isExpected, UserError } from '../../base/errors';
import { plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { startThread, type Thread } from '../../base/threads';
import { type Diagnosis, type Finding, type RepairOptions, repairOn } from '../../repair/doctor';
import type { DoctorService } from '../../repair/doctor.worker';
import { resolveSession } from '../../store/catalog/resolve';
import { assertSoleWriter } from '../../store/home/hold';
import { listSessions, locateSession, type SessionRef, sessionRef } from '../../store/home/layout';
import { entriesOf, isInterrupted, journalledIds } from '../../store/journal/entries';
import { confirm, report, warn } from '../output';
import type { Invocation } from '../subcommands';

type Doctor = Thread<DoctorService>;

const MAX_THREADS = 4;
const SESSIONS_FOR_EACH_THREAD = 50;

/** Sessions that a crash left in the trash, half deleted or half restored. */
const halfDeleted = (home: string): SessionRef[] =>
  journalledIds(home)
    .filter((id) => !locateSession(home, id) && entriesOf(home, id).some(isInterrupted))
    .map((id) => sessionRef(home, id));

/** One session's failure does not stop the others, but the status tells of it. */
async function orWarn<T>(id: string, work: Promise<T>): Promise<T | undefined> {
  try {
    return await work;
  } catch (error) {
    warn(`ctxdeck: session ${id}: ${isExpected(error) ? explain(error) : (error as Error).stack}`);
    process.exitCode = 1;
    return undefined;
  }
}

async function diagnoseAll(threads: Doctor[], refs: SessionRef[], options: RepairOptions): Promise<Diagnosis[]> {
  const found: (Diagnosis | undefined)[] = [];
  const queue = refs.entries();
  const showProgress = (text: string) => process.stderr.isTTY && process.stderr.write(`\r\x1b[K${text}`);
  const work = async (thread: Doctor) => {
    for (const [at, ref] of queue) {
      if (at % 100 === 99) showProgress(`Checking ${at + 1} of ${refs.length}`);
      found[at] = await orWarn(ref.id, thread.call('diagnoseNow', ref, options));
    }
  };
  // Two calls are open on each thread, so that it never waits for the next.
  await Promise.all([...threads, ...threads].map(work));
  showProgress('');
  return found.filter((diagnosis) => diagnosis !== undefined);
}

function describe(
  { id, name, faults, oversized, remarks, inUseBy }: Diagnosis,
  { removeOversized }: RepairOptions,
): string {
  const lineOf = ({ file, line, cause, remedy }: Finding, lead: string) =>
    `  ${file}${line ? `:${line}` : ''}  ${oneLine(cause, 500)}\n    ${lead}: ${remedy}`;
  return [
    `${id}  ${name}${inUseBy ? `  (in use by process ${inUseBy})` : ''}`,
    ...faults.map((finding) => lineOf(finding, 'Fix')),
    ...oversized.map((finding) => lineOf(finding, removeOversized ? 'Fix' : 'With --remove-oversized')),
    ...remarks.map((finding) => lineOf(finding, 'Left alone')),
  ].join('\n');
}

async function run(
  threads: Doctor[],
  refs: SessionRef[],
  { environment, args, flags }: DoctorInvocation,
): Promise<void> {
  const isOne = args.length > 0;
  const options = { removeOversized: flags.removeOversized, includeUnused: isOne };
  const checked = await diagnoseAll(threads, refs, options);
  const sessions = checked.filter(({ faults, oversized }) => isOne || faults.length + oversized.length > 0);
  const due = sessions.filter(
    ({ faults, oversized }) => faults.length > 0 || (options.removeOversized && oversized.length > 0),
  );
  const verdict = `Checked ${plural(checked.length, 'session')}: ${due.length > 0 ? `${due.length} to repair` : 'nothing to repair'}.`;
  const text = [...sessions.map((diagnosis) => describe(diagnosis, options)), verdict].join('\n\n');
  const json = { checked: checked.length, sessions };
  if (!flags.fix || due.length === 0) {
    const hint = due.length > 0 ? ` \`ctxdeck doctor ${isOne ? `${due[0]?.id} ` : ''}--fix\` does it.` : '';
    return report(flags, flags.fix ? { ...json, repaired: [] } : json, text + hint);
  }
  if (isOne && !flags.dryRun) assertSoleWriter(refs[0] as SessionRef);
  if (!(await confirm(flags, { text, json, question: 'Repair?' }))) return;
  const repaired: string[] = [];
  for (const { id } of due)
    if (await orWarn(id, repairOn(threads[0] as Doctor, sessionRef(environment.home, id), options))) repaired.push(id);
  const undo = ` \`ctxdeck restore ${repaired.length === 1 ? repaired[0] : 'SESSION'}\` takes a repair back.`;
  await report(
    flags,
    { ...json, repaired },
    `Repaired ${plural(repaired.length, 'session')}.${repaired.length > 0 ? undo : ''}`,
  );
}

type DoctorInvocation = Invocation<{ fix?: boolean; removeOversized?: boolean }>;

export async function doctor(invocation: DoctorInvocation): Promise<void> {
  const { environment, args, flags } = invocation;
  if (flags.removeOversized && !flags.fix) throw new UserError('--remove-oversized goes with --fix.');
  const { home } = environment;
  const [given] = args;
  const refs =
    given === undefined
      ? [...listSessions(home), ...halfDeleted(home)]
      : [halfDeleted(home).find(({ id }) => id === given) ?? (await resolveSession(environment, given))];
  const count = Math.min(MAX_THREADS, os.availableParallelism(), Math.ceil(refs.length / SESSIONS_FOR_EACH_THREAD));
  const threads = Array.from({ length: count }, () => startThread<DoctorService>('doctor'));
  try {
    await run(threads, refs, invocation);
  } finally {
    for (const thread of threads) thread.stop();
  }
}
