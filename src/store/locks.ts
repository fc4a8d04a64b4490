import fs from 'node:fs';
import path from 'node:path';
import { codeOf, ifExists } from '../runtime/errors';
import { dataDir, type SessionRef } from './layout';

import { openersOf } from './open-sessions';

export interface Lock {
  pid: number;
  file: string;
  isLive: boolean;
}

export const LOCK_NAME = /^inuse\.(\d+)\.lock$/;
const TICKS_PER_SECOND = 100;
const CLOCK_SLACK_MS = 3000;

/** A flat session has no folder to hold a lock, so only ctxdeck sees one. */
export const lockDir = (ref: SessionRef): string =>
  ref.flat ? path.join(dataDir(ref.home), 'locks', ref.id) : ref.dir;

function readProc(file: string): string | undefined {
  try {
    return fs.readFileSync(`/proc/${file}`, 'latin1');
  } catch {
    return undefined;
  }
}

/** The name of a process's program, where the system tells. */
export function programOf(pid: number): string | undefined {
  const words = readProc(`${pid}/cmdline`)?.split('\0').slice(0, 2) ?? [];
  return words.map((word) => /^(?:copilot|ctxdeck)/.exec(path.basename(word))?.[0]).find(Boolean);
}

/** A zombie, or a process that started after the lock was written and so only inherited the pid. */
function cannotOwn(pid: number, lockFile: string): boolean {
  const stat = readProc(`${pid}/stat`);
  const uptime = Number.parseFloat(readProc('uptime') ?? '');
  if (!stat || Number.isNaN(uptime)) return false;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (fields[0] === 'Z') return true;
  const startedAt = Date.now() - (uptime - Number(fields[19]) / TICKS_PER_SECOND) * 1000;
  const writtenAt = ifExists(() => fs.statSync(lockFile).mtimeMs) ?? 0;
  // The clock may have been set since, so a process that could well be the owner keeps its lock.
  return startedAt > writtenAt + CLOCK_SLACK_MS && !programOf(pid);
}

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

const isOwner = (pid: number, file: string) => isAlive(pid) && !cannotOwn(pid, file);

export function locksOf(ref: SessionRef): Lock[] {
  const dir = lockDir(ref);
  return (ifExists(() => fs.readdirSync(dir)) ?? []).flatMap((name) => {
    const pid = Number(LOCK_NAME.exec(name)?.[1]);
    const file = path.join(dir, name);
    return Number.isNaN(pid) ? [] : { pid, file, isLive: isOwner(pid, file) };
  });
}

/** The pids of the live processes that have the session open, this one included. */
export function holdersOf(ref: SessionRef): number[] {
  const locked = locksOf(ref).flatMap((lock) => (lock.isLive ? lock.pid : []));
  return [...new Set([...locked, ...(ref.flat ? [] : openersOf(ref.home, ref.id, isOwner))])];
}
