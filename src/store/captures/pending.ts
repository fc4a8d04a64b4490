/**
 * A tool call is pending from just before it starts until its record is written. Its file says what the call could
 * destroy and where that is saved, so that undo works after a kill. Any ctxdeck may settle the pending call of a
 * process that has ended, by putting an ordinary record in its place.
 */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { fieldsOf, listOf, parseJson } from '../../base/fields';
import { namesIn, readText } from '../../base/files';
import { isOwner } from '../../base/processes';
import { CAPTURE_SUFFIX, dataDir } from '../home/layout';
import { turnKeyOf } from './records';

export interface PendingFile {
  file: string;
  turnKey: string;
  id: string;
  state: 'running' | 'abandoned' | 'settled';
}

const pendingDir = (home: string) => path.join(dataDir(home), 'pending');
const scansDir = (home: string) => path.join(dataDir(home), 'scans');

/** With the pid 0, it counts as abandoned. */
export const pendingFile = (home: string, eventId: string, id: string, pid: number): string =>
  path.join(pendingDir(home), `${turnKeyOf(eventId)}.${id}.${pid}.json`);

export const settledFileOf = ({ file, turnKey, id }: PendingFile): string =>
  path.join(path.dirname(file), `${turnKey}.${id}${CAPTURE_SUFFIX}`);

export const listPending = (home: string): PendingFile[] =>
  namesIn(pendingDir(home)).flatMap((name) => {
    const [, turnKey, id, pid] = /^([\w-]+)\.([\w-]+)\.(?:(\d+)\.json|capture\.jsonl)$/.exec(name) ?? [];
    if (!turnKey || !id) return [];
    const file = path.join(pendingDir(home), name);
    return { file, turnKey, id, state: !pid ? 'settled' : isOwner(Number(pid), file) ? 'running' : 'abandoned' };
  });

/** A folder for this process's copy of a scanned folder. */
export const newScanName = (): string => `${process.pid}-${randomUUID()}`;

export const scanDir = (home: string, name: string): string => path.join(scansDir(home), path.basename(name));

const ownerOf = (scan: string) => Number.parseInt(scan, 10);

/** Removes the copies that no pending call needs: those of processes that have ended, and those that `isDone` picks. */
export function removeScans(home: string, isDone: (name: string) => boolean = () => false): void {
  const unused = namesIn(scansDir(home)).filter((name) => isDone(name) || !isOwner(ownerOf(name), scanDir(home, name)));
  if (unused.length === 0) return;
  const needed = listPending(home)
    .filter(({ state }) => state !== 'settled')
    .flatMap(({ file }) => listOf(fieldsOf(parseJson(readText(file) ?? '')).scans))
    .map((scan) => fieldsOf(scan).name);
  for (const name of unused)
    if (!needed.includes(name)) fs.rmSync(scanDir(home, name), { recursive: true, force: true, maxRetries: 2 });
}

export const removeOwnScans = (home: string): void => removeScans(home, (name) => ownerOf(name) === process.pid);

/** A kill in the middle of writing a pending file leaves a draft, which may hold a secret file. */
export function removePendingDrafts(home: string, olderThan: number): void {
  const known = new Set(listPending(home).map(({ file }) => file));
  for (const file of namesIn(pendingDir(home)).map((name) => path.join(pendingDir(home), name)))
    if (!known.has(file) && (fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? olderThan) < olderThan)
      fs.rmSync(file, { force: true });
}
