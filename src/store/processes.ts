import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort, codeOf, ifExists } from '../runtime/errors';

const TICKS_PER_SECOND = 100;
const CLOCK_SLACK_MS = 3000;

const readProc = (file: string) => atBestEffort(() => fs.readFileSync(`/proc/${file}`, 'latin1'));

/** The name of a process's program, where the system tells. */
export function programOf(pid: number): string | undefined {
  const words = readProc(`${pid}/cmdline`)?.split('\0').slice(0, 2) ?? [];
  return words.map((word) => /^(?:copilot|ctxdeck)/.exec(path.basename(word))?.[0]).find(Boolean);
}

/** A zombie, or a process that started after the file was written and so only inherited the pid. */
function cannotOwn(pid: number, file: string): boolean {
  const stat = readProc(`${pid}/stat`);
  const uptime = Number.parseFloat(readProc('uptime') ?? '');
  if (!stat || Number.isNaN(uptime)) return false;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (fields[0] === 'Z') return true;
  const startedAt = Date.now() - (uptime - Number(fields[19]) / TICKS_PER_SECOND) * 1000;
  const writtenAt = ifExists(() => fs.statSync(file).mtimeMs) ?? 0;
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

/** Whether the process that wrote this file, and put its pid in the name, is still running. */
export const isOwner = (pid: number, file: string): boolean => isAlive(pid) && !cannotOwn(pid, file);
