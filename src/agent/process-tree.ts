import { spawn, spawnSync } from 'node:child_process';
import { processTable } from '../base/process-table';
import { findProgram, SYSTEM } from '../base/programs';

/** Ends a process and all that it started. Outside Windows it has to lead its own process group. */
export function killTree(pid: number): void {
  if (process.platform === 'win32') {
    const taskkill = findProgram('taskkill', SYSTEM);
    if (taskkill && spawnSync(taskkill, ['/pid', String(pid), '/t', '/f'], { windowsHide: true }).status === 0) return;
  }
  try {
    // Where taskkill fails, at least the process itself ends, so that nothing waits for it.
    process.kill(process.platform === 'win32' ? pid : -pid, 'SIGKILL');
  } catch {
    // It has ended already.
  }
}

const running = new Set<number>();

process.on('exit', () => {
  for (const pid of running) killTree(pid);
});

/** No handler runs after SIGKILL, so a shell waits on a pipe from us. If that closes with no line, it ends the group. */
function startWatchdog(pid: number): (() => void) | undefined {
  const shell = process.platform === 'win32' ? undefined : findProgram('sh', SYSTEM);
  if (!shell) return undefined;
  const watchdog = spawn(shell, ['-c', `read line || kill -s KILL -- -${pid}`], {
    cwd: '/',
    env: {},
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  for (const emitter of [watchdog, watchdog.stdin]) emitter?.on('error', () => {});
  watchdog.unref();
  return () => void watchdog.stdin?.end('\n');
}

/** A process group outlives its parent. This ends it when ctxdeck ends, until the returned function is called. */
export function endAtExit(pid: number): () => void {
  const dismiss = startWatchdog(pid);
  running.add(pid);
  return () => {
    running.delete(pid);
    dismiss?.();
  };
}

/** A process and all that it has started. Installed by npm, `copilot` is a launcher, and its child takes the lock. */
export async function withDescendants(pid: number): Promise<number[]> {
  const rows = await processTable();
  const family = new Set([pid]);
  for (const member of family) for (const row of rows) if (row.parent === member) family.add(row.pid);
  return [...family];
}
