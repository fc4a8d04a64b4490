import fs from 'node:fs';
import path from 'node:path';
import { codeOf, UserError } from '../../base/errors';
import { makePrivateDir } from '../../base/files';
import { programOf } from '../../base/processes';
import { dataDir, lockName, type SessionRef, shortId } from './layout';
import { holdersOf, lockDir } from './locks';

export class SessionInUse extends UserError {
  constructor(
    readonly ref: SessionRef,
    readonly pid: number,
  ) {
    super(
      `Session ${shortId(ref.id)} is in use by ${programOf(pid) ?? 'process'} ${pid}. Close it there, or work on a fork (/fork, or ctxdeck fork ${shortId(ref.id)}).`,
    );
  }
}

const ownPids = new Set([process.pid]);
const holdCounts = new Map<string, number>();

/** Makes the locks of a Copilot process that ctxdeck started count as its own, until the returned function is called. */
export function adoptProcess(pid: number): () => void {
  ownPids.add(pid);
  return () => ownPids.delete(pid);
}

export const isOtherProcess = (pid: number): boolean => !ownPids.has(pid);

export const otherHolderOf = (ref: SessionRef): number | undefined => holdersOf(ref).find(isOtherProcess);

/** The lock is only advisory, so this is checked again before each write. */
export function assertSoleWriter(ref: SessionRef): void {
  const pid = otherHolderOf(ref);
  if (pid !== undefined) throw new SessionInUse(ref, pid);
}

/** Where a connected Copilot says how to reach it about the session that it holds. */
export const addressFolder = (home: string): string => path.join(dataDir(home), 'live');

export const ownLockName = lockName(process.pid);

/** A lock that stays behind counts for nothing once this process has ended, so failing here must not hide a result. */
function removeLock(file: string): void {
  try {
    fs.rmSync(file, { force: true });
  } catch {
    // As on a disk that has become read-only.
  }
}

process.on('exit', () => {
  for (const file of holdCounts.keys()) removeLock(file);
});

/** Takes Copilot's kind of lock, and returns what releases it. Holds nest, also from a worker inside one of the main thread's. */
export function holdSession(ref: SessionRef): () => void {
  assertSoleWriter(ref);
  const file = path.join(lockDir(ref), ownLockName);
  if (!holdCounts.has(file)) {
    if (ref.flat) makePrivateDir(lockDir(ref));
    try {
      fs.writeFileSync(file, `${process.pid}\n`, { flag: 'wx' });
    } catch (error) {
      if (codeOf(error) === 'EEXIST') return () => {};
      if (codeOf(error) === 'ENOENT') throw new UserError(`Session ${ref.id} no longer exists.`);
      removeLock(file);
      throw error;
    }
  }
  holdCounts.set(file, (holdCounts.get(file) ?? 0) + 1);
  let isReleased = false;
  const release = () => {
    if (isReleased) return;
    isReleased = true;
    const count = (holdCounts.get(file) as number) - 1;
    holdCounts.set(file, count);
    if (count > 0) return;
    holdCounts.delete(file);
    removeLock(file);
  };
  try {
    // Someone else may have passed the first check at the same moment.
    assertSoleWriter(ref);
  } catch (error) {
    release();
    throw error;
  }
  return release;
}
