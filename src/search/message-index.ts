import fs from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { ifExists } from '../base/errors';
import { decodeText } from '../base/text/decode';
import { knownKeys, mask } from '../base/text/mask';
import { boundaryBefore } from '../events/decode';
import { isConversation, startsTurn } from '../events/entry';
import type { SessionRef } from '../store/home/layout';
import { type Log, withLog } from '../store/home/log';
import { statQuietly } from '../store/home/stamp';
import type { CacheFolders } from '../store/index/search-files';
import { fold, textsOf, withoutSummaryTags } from './match';
import { entriesFound, findMessages } from './scan';
import { ShardedCache } from './shelf';
import { gramsOf, sketchOf } from './sketch';

/** A smaller log is read again whole, which also catches an edit in its middle. */
const INCREMENTAL_BYTES = 8 << 20;
const GUARD_BYTES = 4096;

/** One message. `textEnd` is where its line of the folded text ends. `file` names a checkpoint whose text the log lacks. */
export type MessageSpan = [textEnd: number, turn: number, offset: number, length: number, file?: string];

export interface Messages {
  /** Folded, one line for each spot. */
  text: Buffer;
  spots(): MessageSpan[];
}

/** All that a search keeps of a log's status, since it holds thousands at once. */
export interface LogState {
  size: number;
  /** Changes with each write, also one that keeps the size and the modification time. */
  stamp: number;
}

export const stateOf = (log: fs.Stats | undefined): LogState => ({
  size: log?.isFile() ? log.size : 0,
  stamp: log ? log.mtimeMs + log.ctimeMs : 0,
});

/** Short, because all labels are parsed for each search. */
type Label = [size: number, stamp: number, lastUsed: number, textBytes: number, checkpoints?: CheckpointFiles];
type CheckpointFiles = { names: string[]; stamp: string; hasOwnText: boolean };

interface Table {
  spots: MessageSpan[];
  /** How far the spots cover the log for good, and a checksum of the bytes just before. */
  settled: { offset: number; inode?: number; guard: number };
  checkpoints: Record<number, MessageSpan>;
}

const checkpointFile = (ref: SessionRef, name: string) => `${ref.dir}${path.sep}checkpoints${path.sep}${name}`;

export const checkpointText = (ref: SessionRef, name: string): string =>
  withoutSummaryTags(mask(ifExists(() => decodeText(fs.readFileSync(checkpointFile(ref, name)))) ?? ''));

const checkpointFilesOf = (ref: SessionRef) =>
  (ifExists(() => fs.readdirSync(checkpointFile(ref, ''), { withFileTypes: true })) ?? [])
    .filter((entry) => entry.isFile() && /^\d+-.*\.md$/.test(entry.name))
    .map(({ name }) => name);

const stampOf = (ref: SessionRef, names: string[]) =>
  names.map((name) => stateOf(statQuietly(checkpointFile(ref, name))).stamp).join();

const guardOf = (log: Log, offset: number) =>
  crc32(log.read(Math.max(0, offset - GUARD_BYTES), Math.min(offset, GUARD_BYTES)));

/** The time of the last conversation event, read from the end. */
export function lastUsedIn(log: Log): number {
  let lastTime = 0;
  for (let end = log.size; end > 0; ) {
    const start = boundaryBefore(log, Math.max(0, end - 2048));
    const entries = [...log.entries(start, end)].filter((entry) => entry.time);
    const last = entries.findLast(isConversation);
    if (last) return last.time;
    lastTime ||= entries.at(-1)?.time ?? 0;
    end = start;
  }
  return lastTime || Math.floor(log.stats?.mtimeMs ?? 0);
}

/** The folded prompts, replies and checkpoints of each session, kept between runs and checked against the disk. */
export class MessageIndex {
  readonly shelf: ShardedCache<Label>;
  readonly #keys = knownKeys().map((key) => {
    const folded = Buffer.from(fold(key));
    return { folded, grams: gramsOf(folded) };
  });

  constructor(folders: CacheFolders) {
    this.shelf = new ShardedCache(folders, '.messages');
  }

  /** When the session was last used. Undefined if the cache is not up to date with it. */
  lastUsed(ref: SessionRef, { size, stamp }: LogState): number | undefined {
    const label = this.shelf.label(ref.id);
    if (label?.[0] !== size || label[1] !== stamp || this.#holdsKey(ref)) return undefined;
    return !label[4] || label[4].stamp === stampOf(ref, label[4].names) ? label[2] : undefined;
  }

  /** Whether a checkpoint file holds text that the log does not. */
  hasFileText(ref: SessionRef): boolean {
    return this.shelf.label(ref.id)?.[4]?.hasOwnText ?? false;
  }

  /** About what a refresh would cost. */
  bytesToRead(ref: SessionRef, size: number): number {
    return size - this.#sizeBeforeGrowth(ref, size);
  }

  /** Of a session that the cache is up to date with. */
  cached(ref: SessionRef): Messages {
    const stored = this.#stored(ref);
    return stored ? { text: stored.text, spots: () => stored.table().spots } : this.refresh(ref);
  }

  refresh(ref: SessionRef): Messages & { lastUsed: number } {
    return withLog(ref.log, (log) => {
      const files = ref.flat ? [] : checkpointFilesOf(ref);
      const stamp = stampOf(ref, files);
      const { kept, spots, checkpoints, from } = this.#keptPart(ref, log);
      const lines: string[] = [];
      const add = (line: string, ...place: [turn: number, offset: number, length: number, file?: string]) => {
        lines.push(`${line}\n`);
        spots.push([(spots.at(-1)?.[0] ?? 0) + Buffer.byteLength(line) + 1, ...place]);
      };
      let turn = spots.at(-1)?.[1] ?? 0;
      for (const entry of entriesFound(log, findMessages, from)) {
        const line = fold(mask(textsOf(entry).join('\n')));
        if (startsTurn(entry)) turn++;
        if (line || startsTurn(entry)) add(line, turn, entry.offset, entry.length);
        if (line && entry.kind === 'compactionEnd' && entry.checkpoint)
          checkpoints[entry.checkpoint] = spots.at(-1) as MessageSpan;
      }
      const logged = Buffer.concat([kept, Buffer.from(lines.splice(0).join(''))]);
      for (const name of files) {
        const line = fold(checkpointText(ref, name));
        const [textEnd = 0, ownTurn = turn, offset = spots.at(-1)?.[2] ?? 0] =
          checkpoints[Number.parseInt(name, 10)] ?? [];
        const summary = logged.subarray(logged.lastIndexOf('\n', textEnd - 2) + 1, textEnd);
        if (!summary.includes(line)) add(line, ownTurn, offset, 0, name);
      }
      const text = Buffer.concat([logged, Buffer.from(lines.join(''))]);
      // The last record may still be growing.
      const offset = log.size < INCREMENTAL_BYTES ? 0 : boundaryBefore(log, log.size - 1);
      const table: Table = {
        spots,
        checkpoints,
        settled: { offset, inode: log.stats?.ino, guard: guardOf(log, offset) },
      };
      const state = stateOf(log.stats);
      const label: Label = [state.size, state.stamp, lastUsedIn(log), text.length];
      if (files.length > 0) label[4] = { names: files, stamp, hasOwnText: lines.length > 0 };
      const block = Buffer.concat([text, Buffer.from(JSON.stringify(table))]);
      this.shelf.put({ id: ref.id, label, sketch: sketchOf(text), block });
      return { text, spots: () => spots, lastUsed: label[2] };
    });
  }

  /** A run that did not know a key has cached it. */
  #holdsKey(ref: SessionRef): boolean {
    return this.#keys.some(
      ({ folded, grams }) => this.shelf.mayHold(ref.id, grams) && this.#stored(ref)?.text.includes(folded),
    );
  }

  #stored(ref: SessionRef): { text: Buffer; table(): Table } | undefined {
    const textBytes = this.shelf.label(ref.id)?.[3];
    const block = this.shelf.block(ref.id);
    return block && { text: block.subarray(0, textBytes), table: () => JSON.parse(block.toString('utf8', textBytes)) };
  }

  /** 0 unless the log is a large one that has grown since it was indexed. */
  #sizeBeforeGrowth(ref: SessionRef, size: number): number {
    const before = this.shelf.label(ref.id)?.[0] ?? 0;
    return before >= INCREMENTAL_BYTES && size > before && !this.#holdsKey(ref) ? before : 0;
  }

  /** What need not be read again, of a large log that has only grown. */
  #keptPart(ref: SessionRef, log: Log): Omit<Table, 'settled'> & { kept: Buffer; from: number } {
    const stored = this.#sizeBeforeGrowth(ref, log.size) > 0 ? this.#stored(ref) : undefined;
    const table = stored?.table();
    if (
      !stored ||
      !table ||
      table.settled.inode !== log.stats?.ino ||
      table.settled.guard !== guardOf(log, table.settled.offset)
    )
      return { kept: Buffer.alloc(0), spots: [], checkpoints: {}, from: 0 };
    const from = table.settled.offset;
    const spots = table.spots.filter((spot) => spot[2] < from && !spot[4]);
    return { kept: stored.text.subarray(0, spots.at(-1)?.[0] ?? 0), spots, checkpoints: table.checkpoints, from };
  }
}
