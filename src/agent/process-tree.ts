import { spawn, spawnSync } from 'node:child_process';
import fs from 'node:fs/promises';
import { execa } from 'execa';
import { findProgram, SYSTEM } from '../base/programs';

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

const WINDOWS_LIST = "Get-CimInstance Win32_Process | ForEach-Object { '{0} {1}' -f $_.ProcessId, $_.ParentProcessId }";

/** A line of `pid parent` for each process. A small Linux system may have no `ps`. */
async function processTable(): Promise<string[]> {
  if (process.platform === 'linux') {
    const pids = (await fs.readdir('/proc')).filter((name) => /^\d+$/.test(name));
    const stats = await Promise.all(pids.map((pid) => fs.readFile(`/proc/${pid}/stat`, 'latin1').catch(() => '')));
    return stats.map((stat) => stat.replace(/\(.*\) \S+/s, ''));
  }
  const [name, args] =
    process.platform === 'win32'
      ? ['powershell', ['-NoProfile', '-NonInteractive', '-Command', WINDOWS_LIST]]
      : ['ps', ['-A', '-o', 'pid=', '-o', 'ppid=']];
  const program = findProgram(name, SYSTEM);
  return program ? (await execa(program, args)).stdout.split('\n') : [];
}

/** A process and all that it has started. Installed by npm, `copilot` is a launcher, and its child takes the lock. */
export async function withDescendants(pid: number): Promise<number[]> {
  const rows = (await processTable()).map((line) => line.trim().split(/\s+/, 2).map(Number));
  const family = new Set([pid]);
  for (const member of family) for (const [child, parent] of rows) if (child && parent === member) family.add(child);
  return [...family];
}
