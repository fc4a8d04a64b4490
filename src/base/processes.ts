import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { atBestEffort, codeOf, ifExists } from './errors';

const TICKS_PER_SECOND = 100;
const CLOCK_SLACK_MS = 3000;

const readProc = (file: string) => atBestEffort(() => fs.readFileSync(`/proc/${file}`, 'latin1'));

const listProc = (dir: string) => atBestEffort(() => fs.readdirSync(`/proc/${dir}`)) ?? [];

// Only Linux tells these cheaply. Elsewhere each is empty.

export const processIds = (): number[] => listProc('').map(Number).filter(Boolean);

export const commandLineOf = (pid: number): string[] =>
  atBestEffort(() => fs.readFileSync(`/proc/${pid}/cmdline`, 'utf8'))?.split('\0') ?? [];

export const openFilesOf = (pid: number): string[] =>
  listProc(`${pid}/fd`).flatMap((fd) => atBestEffort(() => fs.readlinkSync(`/proc/${pid}/fd/${fd}`)) ?? []);

/** The name of a process's program, where the system tells. */
export const programOf = (pid: number): string | undefined =>
  commandLineOf(pid)
    .slice(0, 2)
    .map((word) => /^(?:copilot|ctxdeck)/.exec(path.basename(word))?.[0])
    .find(Boolean);

/** A zombie, or a process that started after the file was written and so only inherited the pid. */
function cannotOwn(pid: number, file: string, isLikely: () => boolean): boolean {
  const writtenAt = ifExists(() => fs.statSync(file).mtimeMs) ?? 0;
  if (process.platform !== 'linux') return Date.now() - os.uptime() * 1000 > writtenAt + CLOCK_SLACK_MS;
  const stat = readProc(`${pid}/stat`);
  const uptime = Number.parseFloat(readProc('uptime') ?? '');
  if (!stat || Number.isNaN(uptime)) return false;
  const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  if (fields[0] === 'Z') return true;
  const startedAt = Date.now() - (uptime - Number(fields[19]) / TICKS_PER_SECOND) * 1000;
  // The clock may have been set since, so a process that could well be the owner keeps its lock.
  return startedAt > writtenAt + CLOCK_SLACK_MS && !isLikely();
}

function isAlive(pid: number): boolean {
  try {
    return pid > 0 && process.kill(pid, 0);
  } catch (error) {
    return codeOf(error) === 'EPERM';
  }
}

/** Whether the process that wrote this file, and put its pid in the name, is still running. */
export const isOwner = (pid: number, file: string, isLikely = () => Boolean(programOf(pid))): boolean =>
  isAlive(pid) && !cannotOwn(pid, file, isLikely);
