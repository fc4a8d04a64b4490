import os from 'node:os';
import type { Thread } from '../base/threads';
import { startThread } from '../base/threads';
import type { DoctorService } from '../repair/doctor.worker';
import type { Repaired, RepairOptions } from '../repair/examine';
import type { Diagnosis } from '../repair/findings';
import type { SessionRef } from '../store/home/layout';
import { locateSession, sessionRef } from '../store/home/layout';
import { changeSession, restoreSession } from '../store/journal/change';
import { entriesOf, isInterrupted } from '../store/journal/entries';
import type { Failure, Operator, Task } from './operator';
import { changeEach } from './operator';
import { trimSession } from './trim';

type Doctor = Thread<DoctorService>;

const MAX_THREADS = 4;
const SESSIONS_FOR_EACH_THREAD = 50;

export const needsRepair = ({ faults, oversized }: Diagnosis, { removeOversized }: RepairOptions): boolean =>
  faults.length > 0 || Boolean(removeOversized && oversized.length > 0);

async function diagnoseAll(doctors: Doctor[], refs: readonly SessionRef[], options: RepairOptions, task: Task) {
  const found: Diagnosis[] = [];
  const failures: Failure[] = [];
  const queue = refs.entries();
  const work = async (doctor: Doctor) => {
    for (const [at, ref] of queue) {
      if (task.signal.aborted) return;
      if (at % 100 === 99) task.report(`${at + 1} of ${refs.length}`);
      try {
        found[at] = await doctor.call('diagnoseNow', ref, options);
      } catch (error) {
        if (refs.length === 1) throw error;
        failures.push({ id: ref.id, error });
      }
    }
  };
  // Two calls are open on each thread, so that it never waits for the next.
  await Promise.all([...doctors, ...doctors].map(work));
  return { checked: found.filter(Boolean), failures };
}

/** Examines the session again under its lock, and mends it in one step that `restore` takes back. */
async function repairOn(doctor: Doctor, ref: SessionRef, options: RepairOptions): Promise<Repaired> {
  // `changeSession` takes back any other interrupted change itself.
  if (!locateSession(ref.home, ref.id) && entriesOf(ref.home, ref.id).some(isInterrupted))
    await restoreSession(ref.home, ref.id);
  return changeSession(ref, (current) => doctor.call('repairNow', current, options));
}

export interface RepairOutcome {
  repaired: string[];
  /** A session's id for each change that a restore takes back. A repair and a trim are two. */
  changes: string[];
  failures: Failure[];
}

/** Finds what Copilot would refuse or lose in these sessions, and mends it as far as the review says. */
export async function repairSessions(
  operator: Operator,
  refs: readonly SessionRef[],
  options: RepairOptions,
  review: (checked: Diagnosis[], failures: Failure[]) => Promise<RepairOptions | undefined>,
): Promise<RepairOutcome | undefined> {
  const count = Math.min(MAX_THREADS, os.availableParallelism(), Math.ceil(refs.length / SESSIONS_FOR_EACH_THREAD));
  const doctors = Array.from({ length: count }, () => startThread<DoctorService>('doctor'));
  try {
    const { checked, failures } = await operator.wait('Checking', (task) => diagnoseAll(doctors, refs, options, task));
    const chosen = await review(checked, failures);
    if (!chosen) return undefined;
    const due = checked.filter((diagnosis) => needsRepair(diagnosis, chosen));
    const { home } = operator.environment;
    const changes: string[] = [];
    const { done, failures: failed } = await changeEach(operator, 'Repairing', due, async ({ id }) => {
      const { entry } = await repairOn(doctors[0] as Doctor, sessionRef(home, id), { ...options, ...chosen });
      if (entry) changes.push(id);
    });
    for (const { id } of done.filter(({ oversized }) => chosen.removeOversized && oversized.length > 0)) {
      try {
        const ref = locateSession(home, id) ?? sessionRef(home, id);
        const trimmed = await trimSession(operator, ref, { kind: 'wedges' }, async () => 'accept');
        if (trimmed?.plan.cleared.length) changes.push(id);
      } catch (error) {
        failed.push({ id, error });
      }
    }
    const repaired = done.map(({ id }) => id).filter((id) => !failed.some((failure) => failure.id === id));
    return { repaired, changes, failures: failed };
  } finally {
    for (const doctor of doctors) doctor.stop();
  }
}
