import { spawnSync } from 'node:child_process';

/** Ends a process and all that it started. Outside Windows it has to lead its own process group. */
export function killTree(pid: number): void {
  if (process.platform === 'win32') return void spawnSync('taskkill', ['/pid', String(pid), '/t', '/f']);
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
