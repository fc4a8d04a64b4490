/** Tool calls whose end ctxdeck did not see, because it was killed or could not write the record. */
import fs from 'node:fs';
import { ifExists, isExpected } from '../../base/errors';
import { parseJson } from '../../base/fields';
import { readText, writePrivate } from '../../base/files';
import { INHERITED } from '../../base/programs';
import { readBlob, saveBlob } from '../../store/captures/blobs';
import { listPending, type PendingFile, removeScans, settledFileOf } from '../../store/captures/pending';
import {
  CAPTURE_VERSION,
  type CaptureRecord,
  captureFile,
  gapRecord,
  recordsIn,
  turnKeyOf,
} from '../../store/captures/records';
import type { SessionRef } from '../../store/home/layout';
import { LIMITS } from '../limits';
import { type CallStart, Findings, type FindingsOptions } from './findings';
import { Baseline } from './scan/baseline';

/** A running call renews its pending file this often. */
export const HEARTBEAT_MS = 100;
/** How long after its last heartbeat a call is taken to have run. */
const GRACE_MS = 400;

const UNSEEN_END = {
  scan: 'The end of a command was not seen. What changed until ctxdeck stopped counts as its work, and so does every file that is missing.',
  tool: 'The end of an edit was not seen.',
};

/** Compares what was saved before the call with the disk as it is now. Undefined if someone has settled it meanwhile. */
function recordOf(home: string, pending: PendingFile, save: FindingsOptions['save']) {
  const stats = ifExists(() => fs.statSync(pending.file));
  const text = readText(pending.file);
  if (!stats || text === undefined) return undefined;
  const start = parseJson(text) as CallStart | undefined;
  if (start?.version !== CAPTURE_VERSION) return undefined;
  const environment = { ...INHERITED, home, cacheDir: start.cacheDir };
  const times = { writtenAt: stats.mtimeMs, until: stats.ctimeMs + GRACE_MS };
  const findings = new Findings(start, { environment, limits: LIMITS, ...times, save });
  findings.onGap(UNSEEN_END[start.by]);
  findings.compareTargets();
  for (const saved of start.scans) {
    const baseline = ifExists(() => new Baseline(saved.root, { environment, inRepository: [], limits: LIMITS }, saved));
    if (!baseline) findings.onGap(`The copy of ${saved.root} from before that command is gone.`);
    baseline?.refresh(findings);
    baseline?.close();
  }
  if (findings.failure) throw findings.failure;
  return { ...findings.take(), id: pending.id };
}

/** Gives each abandoned call a record, before later changes blur what it did, and frees the copies that it held. */
export function settleAbandoned(home: string): void {
  for (const pending of listPending(home).filter(({ state }) => state === 'abandoned')) {
    try {
      const record = recordOf(home, pending, (hash, bytes) => void saveBlob(home, hash, bytes));
      if (!record || !fs.existsSync(pending.file)) continue;
      if (!fs.existsSync(settledFileOf(pending))) writePrivate(settledFileOf(pending), JSON.stringify(record));
      fs.rmSync(pending.file, { force: true });
    } catch (error) {
      // It stays pending, as on a full disk, and undo can still read it.
      if (!isExpected(error)) throw error;
    }
  }
  removeScans(home);
}

/** Reads what ctxdeck captured in a session's turns, with the calls that never finished. It writes nothing. */
export class CaptureReader {
  readonly #pending: PendingFile[];
  /** The contents that only an abandoned call's copy holds. */
  readonly #unsettled = new Map<string, Buffer>();

  constructor(private readonly ref: SessionRef) {
    this.#pending = listPending(ref.home).filter(({ state }) => state !== 'running');
  }

  /** Oldest first. */
  recordsOf(eventId: string): CaptureRecord[] {
    const records = recordsIn(captureFile(this.ref, eventId));
    const ended = new Set(records.map(({ id }) => id));
    const unfinished = this.#pending
      .filter(({ turnKey, id }) => turnKey === turnKeyOf(eventId) && !ended.has(id) && ended.add(id))
      .flatMap((pending) => this.#read(pending))
      .sort((a, b) => a.from - b.from);
    // The turn may have gone on after a call whose record could not be written.
    for (const record of unfinished)
      records.splice(records.findLastIndex(({ from }) => from <= record.to) + 1, 0, record);
    return records;
  }

  #read(pending: PendingFile): CaptureRecord[] {
    const settled = () => recordsIn(settledFileOf(pending));
    if (fs.existsSync(settledFileOf(pending))) return settled();
    const record = recordOf(this.ref.home, pending, (hash, bytes) => void this.#unsettled.set(hash, bytes));
    if (record) return [record];
    return fs.existsSync(pending.file)
      ? [gapRecord('An unfinished call’s file is damaged, or from a newer ctxdeck.')]
      : settled();
  }

  /** The same as `contentOf`, for a turn whose records have not been read. */
  contentIn(eventId: string, hash: string): Buffer | undefined {
    if (this.#unsettled.size === 0 && this.#pending.some(({ state }) => state === 'abandoned')) this.recordsOf(eventId);
    return this.#unsettled.get(hash);
  }

  /** Undefined if the copy is gone or damaged. */
  readonly contentOf = (hash: string): Buffer | undefined => this.#unsettled.get(hash) ?? readBlob(this.ref.home, hash);
}
