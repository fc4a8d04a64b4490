import path from 'node:path';
import { setImmediate as nextTurnOfLoop } from 'node:timers/promises';
import { inSlices } from '../base/async';
import type { Place } from '../events/entry';
import type { CacheFolders } from '../store/cache';
import type { SessionRef } from '../store/home/layout';
import { LOG_FILE, locateSession, sessionRef, workspaceFile } from '../store/home/layout';
import { withLog } from '../store/home/log';
import { statQuietly } from '../store/home/stamp';
import { readWorkspace } from '../store/home/workspace';
import type { Turn } from '../store/index/fold';
import { IndexFold } from '../store/index/fold';
import type { Reading } from '../store/index/readings';
import { SessionIndex } from '../store/index/session-index';
import type { Timeline } from '../store/index/timeline';
import type { JournalEntry } from '../store/journal/entries';
import { entriesOf } from '../store/journal/entries';

/** All of a session's logs: the one in the store, and what undo and delete have moved to the trash. */
export interface Source {
  readings: readonly Reading[];
  /** Each is a whole log as it once was. */
  trashed: Reading[][];
  place?: Place;
  /** A fork is later than its source. */
  createdAt(): number;
}

const SLICE_MS = 8;
/** Enough for the sessions that are live at one time. */
const KEPT = 40;

/** A resume may name the folder without its repository. */
const placeIn = ({ places, cwd }: Timeline) =>
  places.findLast((place) => place.repository && place.cwd === cwd) ?? places.at(-1);

async function foldFile(file: string): Promise<{ readings: Reading[]; place?: Place }> {
  const readings: Reading[] = [];
  const fold = new IndexFold({ readings: (reading) => readings.push(reading) });
  await withLog(file, (log) => inSlices(log.entries(), SLICE_MS, (entry) => fold.push(entry)));
  return { readings, place: placeIn(fold.timeline) };
}

/** The copies in an entry that hold events which are not in the store: a whole log, or its end. */
function logsIn(home: string, { action, state, steps, dir }: JournalEntry): { file: string; isWhole: boolean }[] {
  return steps.flatMap((step) => {
    if (step.kind === 'move' && action === 'delete') {
      const moved = path.resolve(home, step.to);
      const stats = statQuietly(moved);
      return stats ? { file: stats.isDirectory() ? path.join(moved, LOG_FILE) : moved, isWhole: true } : [];
    }
    const isOut = action === 'rewind' ? state !== 'restored' : action === 'compact' && state === 'restored';
    return step.kind === 'tail' && isOut
      ? { file: path.join(dir, action === 'rewind' ? step.before : step.after), isWhole: false }
      : [];
  });
}

/** Reads sources, and keeps the last few open, so that a live log is not read again for each call. */
export class SourceReader {
  readonly #indexes = new Map<string, SessionIndex>();
  readonly #trashed = new Map<string, ReturnType<typeof foldFile>>();

  constructor(private readonly folders: CacheFolders) {}

  /** It lets the thread do other work meanwhile. */
  async read(id: string): Promise<Source> {
    const ref = locateSession(this.folders.home, id);
    const index = ref && (await this.#indexOf(ref));
    let folder = ref;
    // A fork by ctxdeck keeps its source's start, so the workspace has to tell.
    const createdAt = () =>
      (folder && Date.parse(readWorkspace(workspaceFile(folder))?.created_at ?? '')) || (later[0]?.time ?? 0);
    const source: Source = {
      readings: index?.list('readings') ?? [],
      trashed: [],
      place: index && placeIn(index.timeline),
      createdAt,
    };
    let later = source.readings;
    for (const entry of entriesOf(this.folders.home, id).reverse())
      for (const { file, isWhole } of logsIn(this.folders.home, entry)) {
        const { readings: all, place } = await kept(this.#trashed, `${file} ${entry.time}`, () => foldFile(file));
        // The steps that a compaction kept are still in the log.
        const readings = entry.action === 'compact' ? all.filter(({ kind }) => kind === 'compaction') : all;
        // The end of a log goes on from the counters of what came before it.
        const from = isWhole ? 0 : (readings[0]?.time ?? Number.POSITIVE_INFINITY);
        later = [...later.filter(({ time }) => time < from), ...readings];
        source.trashed.push([...later]);
        source.place ??= place;
        if (isWhole) folder ??= { ...sessionRef(this.folders.home, id), dir: path.dirname(file) };
      }
    return source;
  }

  async turnsOf(id: string): Promise<readonly Turn[]> {
    const ref = locateSession(this.folders.home, id);
    return ref ? (await this.#indexOf(ref)).list('turns') : [];
  }

  async #indexOf(ref: SessionRef): Promise<SessionIndex> {
    const isOpen = this.#indexes.has(ref.log);
    const index = kept(this.#indexes, ref.log, () => new SessionIndex(this.folders, ref));
    while (!withLog(ref.log, (log) => index.update(log, { deadline: Date.now() + SLICE_MS }))) await nextTurnOfLoop();
    if (!isOpen) index.save();
    return index;
  }
}

function kept<T>(recent: Map<string, T>, key: string, make: () => T): T {
  const value = recent.get(key) ?? make();
  recent.delete(key);
  recent.set(key, value);
  if (recent.size > KEPT) recent.delete(recent.keys().next().value as string);
  return value;
}
