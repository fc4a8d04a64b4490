import type { Environment } from '../base/environment';
import { type Thread, withThread } from '../base/threads';
import { locateSession, type SessionRef } from '../store/home/layout';
import { changeSession, restoreSession } from '../store/journal/change';
import { entriesOf, isInterrupted } from '../store/journal/entries';
import type { DoctorService } from './doctor.worker';
import type { Repaired, RepairOptions } from './examine';
import type { Diagnosis, Finding } from './findings';

export type { Diagnosis, Finding, Repaired, RepairOptions };

const inStore = ({ home }: Environment, ref: SessionRef): SessionRef => ({ ...ref, home });

/** Everything that is wrong with a session, and what a repair would do. It reads on another thread, and writes nothing. */
export const diagnose = (environment: Environment, ref: SessionRef, signal?: AbortSignal): Promise<Diagnosis> =>
  withThread<DoctorService, Diagnosis>(
    'doctor',
    (thread) => thread.call('diagnoseNow', inStore(environment, ref), { includeUnused: true }),
    { signal },
  );

/** For repairing many sessions on one thread. */
export async function repairOn(
  thread: Thread<DoctorService>,
  ref: SessionRef,
  options: RepairOptions,
): Promise<Repaired> {
  // `changeSession` takes back any other interrupted change itself.
  if (!locateSession(ref.home, ref.id) && entriesOf(ref.home, ref.id).some(isInterrupted))
    await restoreSession(ref.home, ref.id);
  return changeSession(ref, (current) => thread.call('repairNow', current, options));
}

/** Examines the session again under its lock, and mends it in one step that `restore` takes back. It cannot be cancelled. */
export const repair = (
  environment: Environment,
  ref: SessionRef,
  { removeOversized = false } = {},
): Promise<Repaired> =>
  withThread<DoctorService, Repaired>('doctor', (thread) =>
    repairOn(thread, inStore(environment, ref), { removeOversized, includeUnused: true }),
  );
