import fs from 'node:fs/promises';
import { execa } from 'execa';
import { findProgram, SYSTEM } from '../../runtime/programs';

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
