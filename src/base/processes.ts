import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { atBestEffort, codeOf, ifExists } from './errors';
import { processTableSync } from './process-table';

const TICKS_PER_SECOND = 100;
const CLOCK_SLACK_MS = 3000;
/** Without /proc, nothing tells a likely owner from another process, so a file server's clock gets more room. */
const WIDE_SLACK_MS = 60_000;
/** Without /proc, it takes a program to learn when processes started. A file is taken on trust for this long, and so is an answer. */
const TRUSTED_MS = 300_000;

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

let asked: { time: number; starts?: Map<number, number | undefined> } | undefined;

/** Where the system does not answer, or hides the time, the process keeps its claim. */
function isNewerThan(pid: number, writtenAt: number): boolean {
  const now = Date.now();
  if (now - os.uptime() * 1000 > writtenAt + CLOCK_SLACK_MS) return true;
  if (now - writtenAt < TRUSTED_MS) return false;
  if (pid === process.pid) return now - process.uptime() * 1000 > writtenAt + WIDE_SLACK_MS;
  if (!asked || Math.abs(now - asked.time) >= TRUSTED_MS) {
    const starts = new Map(processTableSync().map((row) => [row.pid, row.startedAt]));
    asked = { time: now, starts: starts.has(process.pid) ? starts : undefined };
  }
  // The answer is younger than the file, so a process that it lacks is younger still.
  const { starts } = asked;
  return starts !== undefined && (!starts.has(pid) || (starts.get(pid) ?? 0) > writtenAt + WIDE_SLACK_MS);
}

/** A zombie, or a process that started after the file was written and so only inherited the pid. */
function cannotOwn(pid: number, file: string, isLikely: () => boolean): boolean {
  const writtenAt = ifExists(() => fs.statSync(file).mtimeMs) ?? 0;
  if (process.platform !== 'linux') return isNewerThan(pid, writtenAt);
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
