import path from 'node:path';
import { inSlices } from '../base/async';
import type { Place } from '../events/entry';
import type { SessionRef } from '../store/home/layout';
import { LOG_FILE, sessionRef, workspaceFile } from '../store/home/layout';
import { withLog } from '../store/home/log';
import { statQuietly } from '../store/home/stamp';
import { readWorkspace } from '../store/home/workspace';
import { IndexFold } from '../store/index/fold';
import type { Reading } from '../store/index/readings';
import type { Timeline } from '../store/index/timeline';
import type { JournalEntry } from '../store/journal/entries';
import type { Excerpt } from '../store/unlogged-spend';
import { addUnlogged, unloggedIds } from '../store/unlogged-spend';

const SLICE_MS = 8;

/** A resume may name the folder without its repository. */
export const placeIn = ({ places, cwd }: Timeline): Place | undefined =>
  places.findLast((place) => place.repository && place.cwd === cwd) ?? places.at(-1);

/** A fork by ctxdeck keeps its source's start, so the workspace has to tell. */
export const createdAtOf = (ref: SessionRef): number | undefined =>
  Date.parse(readWorkspace(workspaceFile(ref))?.created_at ?? '') || undefined;

/** A file in the trash with events that are not in the store: a whole log, or its end. */
export interface TrashedLog {
  key: string;
  entry: JournalEntry;
  file: string;
}

export function logsIn(home: string, entry: JournalEntry): TrashedLog[] {
  const { action, state, steps, dir, time } = entry;
  const files = steps.flatMap((step) => {
    if (step.kind === 'move' && action === 'delete') {
      const moved = path.resolve(home, step.to);
      const stats = statQuietly(moved);
      return stats ? (stats.isDirectory() ? path.join(moved, LOG_FILE) : moved) : [];
    }
    const isOut = action === 'rewind' ? state !== 'restored' : action === 'compact' && state === 'restored';
    return step.kind === 'tail' && isOut ? path.join(dir, action === 'rewind' ? step.before : step.after) : [];
  });
  return files.map((file) => ({ key: `${path.relative(home, file)} ${time}`, entry, file }));
}

/** It lets the thread do other work meanwhile. */
export async function excerptOf(home: string, { key, entry, file }: TrashedLog): Promise<Excerpt> {
  const all: Reading[] = [];
  const fold = new IndexFold({ readings: (reading) => all.push({ ...reading, turn: undefined }) });
  await withLog(file, (log) => inSlices(log.entries(), SLICE_MS, (event) => fold.push(event)));
  const folder = { ...sessionRef(home, entry.sessionId), dir: path.dirname(file) };
  const place = placeIn(fold.timeline);
  return {
    key,
    time: entry.time,
    // The steps that a compaction kept are still in the log.
    readings: entry.action === 'compact' ? all.filter(({ kind }) => kind === 'compaction') : all,
    whole: entry.action === 'delete' ? { createdAt: createdAtOf(folder) } : undefined,
    place: place && { ...place, branch: undefined },
  };
}

/**
 * Runs `destroy`, which removes these entries of the trash, and keeps the figures of what they cost. It gives the error
 * if some could not be kept, since a full disk must not stop the trash from being emptied.
 */
export async function keepingSpend(
  home: string,
  entries: readonly JournalEntry[],
  destroy: () => void,
): Promise<unknown> {
  const spenders = new Set(unloggedIds(home));
  const unsaved: (() => void)[] = [];
  for (const log of entries.toSorted((a, b) => a.time - b.time).flatMap((entry) => logsIn(home, entry))) {
    const [id, excerpt] = [log.entry.sessionId, await excerptOf(home, log)];
    if (excerpt.readings.some(({ kind }) => kind !== 'run')) spenders.add(id);
    // A log with no call left still has the start by which its forks are known.
    if (!spenders.has(id)) continue;
    const save = () => addUnlogged(home, id, [excerpt]);
    if (failureOf(save)) unsaved.push(save);
  }
  destroy();
  return unsaved.map(failureOf).find(Boolean);
}

function failureOf(work: () => void): unknown {
  try {
    return work();
  } catch (error) {
    return error;
  }
}
