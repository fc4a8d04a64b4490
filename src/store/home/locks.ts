import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../base/errors';
import { isOwner } from '../../base/processes';
import { dataDir, type SessionRef } from './layout';
import { openSessions } from './open-sessions';

export interface Lock {
  pid: number;
  file: string;
  isLive: boolean;
}

export const LOCK_NAME = /^inuse\.(\d+)\.lock$/;

/** A flat session has no folder to hold a lock, so only ctxdeck sees one. */
export const lockDir = (ref: SessionRef): string =>
  ref.flat ? path.join(dataDir(ref.home), 'locks', ref.id) : ref.dir;

export function locksOf(ref: SessionRef): Lock[] {
  const dir = lockDir(ref);
  return (ifExists(() => fs.readdirSync(dir)) ?? []).flatMap((name) => {
    const pid = Number(LOCK_NAME.exec(name)?.[1]);
    const file = path.join(dir, name);
    return Number.isNaN(pid) ? [] : { pid, file, isLive: isOwner(pid, file) };
  });
}

/** The pids of the live processes that have the session open, this one included. */
export function holdersOf(
  ref: SessionRef,
  open: { pid: number }[] = ref.flat ? [] : openSessions(ref.home, ref.id),
): number[] {
  const locked = locksOf(ref).flatMap((lock) => (lock.isLive ? lock.pid : []));
  return [...new Set([...locked, ...open.map(({ pid }) => pid)])];
}
