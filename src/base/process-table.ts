import fs from 'node:fs/promises';
import { atBestEffort } from './errors';
import { findProgram, SYSTEM } from './programs';

export interface ProcessRow {
  pid: number;
  parent: number;
  /** Epoch milliseconds, where the listing has it. */
  startedAt?: number;
}

const OPTIONS = { encoding: 'utf8', timeout: 15_000, windowsHide: true } as const;

/** Get-Process serves where WMI is broken or forbidden. It has no parents, and no times for other users' processes. */
const WINDOWS_LIST = `function Row($id, $parent, $start) { '{0} {1} {2}' -f $id, $parent, $(if ($start) { $start.ToUniversalTime().ToString('o') }) }
try { Get-CimInstance Win32_Process -ErrorAction Stop | ForEach-Object { Row $_.ProcessId $_.ParentProcessId $_.CreationDate } }
catch { Get-Process | ForEach-Object { Row $_.Id 0 $_.StartTime } }`;

/** A program that prints a line of `pid parent start` for each process. */
function lister(): { file?: string; args: string[] } {
  if (process.platform !== 'win32')
    return { file: findProgram('ps', SYSTEM), args: ['-A', '-o', 'pid=', '-o', 'ppid=', '-o', 'etime='] };
  const file = findProgram('pwsh.exe', SYSTEM) ?? findProgram('powershell.exe', SYSTEM);
  return { file, args: ['-NoProfile', '-NonInteractive', '-Command', WINDOWS_LIST] };
}

/** PowerShell gives a date, and `ps` the time since then, as `[[days-]hours:]minutes:seconds`. */
function startOf(text: string, askedAt: number): number | undefined {
  const elapsed = /^(?:(?:(\d+)-)?(\d+):)?(\d+):(\d+)$/.exec(text);
  if (!elapsed) return Date.parse(text) || undefined;
  const [days = 0, hours = 0, minutes = 0, seconds = 0] = elapsed.slice(1).map((part) => Number(part ?? 0));
  return askedAt - (((days * 24 + hours) * 60 + minutes) * 60 + seconds) * 1000;
}

export const rowsOf = (listing: string, askedAt: number): ProcessRow[] =>
  Array.from(listing.matchAll(/^ *(\d+) +(\d+) *(\S*)/gm), ([, pid, parent, start = '']) => ({
    pid: Number(pid),
    parent: Number(parent),
    startedAt: startOf(start, askedAt),
  })).filter(({ pid }) => pid > 0);

/** Loaded late, since the first frame seldom needs it. */
const childProcess = () => process.getBuiltinModule('node:child_process');

/** All processes. A small Linux system may have no `ps`, so there it reads /proc. */
export async function processTable(): Promise<ProcessRow[]> {
  const askedAt = Date.now();
  if (process.platform === 'linux') {
    const pids = (await fs.readdir('/proc')).filter((name) => /^\d+$/.test(name));
    const stats = await Promise.all(pids.map((pid) => fs.readFile(`/proc/${pid}/stat`, 'latin1').catch(() => '')));
    return rowsOf(stats.map((stat) => stat.replace(/\(.*\) \S+ (\d+).*/s, '$1')).join('\n'), askedAt);
  }
  const { file, args } = lister();
  if (!file) return [];
  return new Promise((resolve, reject) =>
    childProcess()
      .execFile(file, args, OPTIONS, (error, stdout) => (error ? reject(error) : resolve(rowsOf(stdout, askedAt))))
      .stdin?.end(),
  );
}

/** The same from the system's program, with the thread blocked until it ends. Empty unless the list is whole. */
export function processTableSync(): ProcessRow[] {
  const [{ file, args }, askedAt] = [lister(), Date.now()];
  const stdio = ['ignore', 'pipe', 'ignore'] as const;
  const listing =
    file && atBestEffort(() => childProcess().execFileSync(file, args, { ...OPTIONS, stdio: [...stdio] }));
  return rowsOf(listing ?? '', askedAt);
}
