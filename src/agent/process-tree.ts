import { spawnSync } from 'node:child_process';
import { findProgram, SYSTEM } from '../runtime/programs';

/** Ends a process and all that it started. Outside Windows it has to lead its own process group. */
export function killTree(pid: number): void {
  if (process.platform === 'win32') {
    const taskkill = findProgram('taskkill', SYSTEM);
    if (taskkill) spawnSync(taskkill, ['/pid', String(pid), '/t', '/f']);
    return;
  }
  try {
    process.kill(-pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}

const running = new Set<number>();

process.on('exit', () => {
  for (const pid of running) killTree(pid);
});

/** A process group outlives its parent. This ends it when ctxdeck exits, until the returned function is called. */
export function endAtExit(pid: number): () => void {
  running.add(pid);
  return () => void running.delete(pid);
}
