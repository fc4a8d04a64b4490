import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort } from '../base/errors';
import { cacheEpoch, dropOutdatedCaches } from '../store/cache';
import { locateSession } from '../store/home/layout';
import { fileStamp, statQuietly } from '../store/home/stamp';
import { type CacheFolders, searchCacheDir, shardOf } from '../store/index/search-files';
import { type Contents, readBlock, readSlots, type Slot, writeShard } from './shard';
import { mayHold } from './sketch';

const MAX_UNSAVED_BYTES = 32 << 20;

/** A cache with a label, a sketch and a block of bytes for each session. Whatever is missing or damaged reads as absent. */
export class ShardedCache<Label> {
  readonly #unsaved = new Map<string, Contents<Label>>();
  readonly #dir: string;
  #unsavedBytes = 0;
  #fds: number[] = [];
  #openedVersions = '';
  #epoch: string | undefined;
  #openSlots?: Map<string, Slot<Label>>;

  constructor(
    private readonly folders: CacheFolders,
    private readonly extension: string,
  ) {
    this.#dir = searchCacheDir(folders);
    this.#epoch = cacheEpoch(folders);
    dropOutdatedCaches(folders);
  }

  label(id: string): Label | undefined {
    return (this.#unsaved.get(id) ?? this.#slots.get(id))?.label;
  }

  block(id: string): Buffer | undefined {
    const slot = this.#slots.get(id);
    return this.#unsaved.get(id)?.block ?? (slot && readBlock(slot));
  }

  mayHold(id: string, grams: readonly number[]): boolean {
    const sketch = this.#unsaved.get(id)?.sketch;
    if (sketch) return mayHold(sketch, 0, sketch.length, grams);
    const slot = this.#slots.get(id);
    return !slot || mayHold(slot.sketches, slot.sketchAt, slot.sketchBytes, grams);
  }

  put(contents: Contents<Label>): void {
    if (this.#unsavedBytes > MAX_UNSAVED_BYTES) this.save();
    this.#unsaved.set(contents.id, contents);
    this.#unsavedBytes += contents.block.length;
  }

  /** The other sessions that are in the cache on disk. */
  savedApartFrom(sessions: readonly { id: string }[]): string[] {
    const slots = this.#slots;
    if (sessions.reduce((count, { id }) => count + Number(slots.has(id)), 0) === slots.size) return [];
    const known = new Set(sessions.map(({ id }) => id));
    return [...slots.keys()].filter((id) => !known.has(id));
  }

  save(): void {
    this.revalidate();
    const shards = new Map([...this.#unsaved.keys()].map((id) => [shardOf(id), [] as string[]]));
    if (shards.size === 0) return;
    for (const id of new Set([...this.#slots.keys(), ...this.#unsaved.keys()])) shards.get(shardOf(id))?.push(id);
    for (const [name, ids] of shards) atBestEffort(() => this.#write(path.join(this.#dir, name + this.extension), ids));
    this.#reset();
  }

  #reset(): void {
    this.#unsaved.clear();
    this.#unsavedBytes = 0;
    this.close();
  }

  /** Lets go of the files, so that the next use sees them afresh. What is unsaved stays. */
  close(): void {
    for (const fd of this.#fds.splice(0)) fs.closeSync(fd);
    this.#openSlots = undefined;
  }

  /** Closes the files only if another process has replaced, added or removed one. If it emptied the cache, what is unsaved goes too. */
  revalidate(): void {
    const epoch = cacheEpoch(this.folders);
    if (epoch !== this.#epoch) this.#reset();
    this.#epoch = epoch;
    if (this.#openSlots && this.#openedVersions !== this.#versions()) this.close();
  }

  #names(): string[] {
    return atBestEffort(() => fs.readdirSync(this.#dir).filter((name) => name.endsWith(this.extension))) ?? [];
  }

  #versions(): string {
    return this.#names()
      .map((name) => name + fileStamp(statQuietly(path.join(this.#dir, name))))
      .join();
  }

  get #slots(): Map<string, Slot<Label>> {
    if (this.#openSlots) return this.#openSlots;
    const slots = new Map<string, Slot<Label>>();
    const open = (name: string) => {
      const fd = fs.openSync(path.join(this.#dir, name), 'r');
      this.#fds.push(fd);
      readSlots(fd, slots);
    };
    this.#openedVersions = this.#versions();
    for (const name of this.#names()) atBestEffort(() => open(name));
    this.#openSlots = slots;
    return slots;
  }

  #contentsOf(id: string): Contents<Label> | undefined {
    const slot = this.#slots.get(id);
    if (!slot || this.#unsaved.has(id)) return this.#unsaved.get(id);
    const block = readBlock(slot);
    const sketch = slot.sketches.subarray(slot.sketchAt, slot.sketchAt + slot.sketchBytes);
    return block && { id, label: slot.label, sketch, block };
  }

  #write(file: string, ids: string[]): void {
    const exists = (id: string) => locateSession(this.folders.home, id) !== undefined;
    const contents = ids.filter(exists).flatMap((id) => this.#contentsOf(id) ?? []);
    // Windows replaces no file that is open.
    const fd = ids.map((id) => this.#slots.get(id)?.fd).find((open) => open !== undefined);
    if (fd !== undefined) {
      this.#fds = this.#fds.filter((other) => other !== fd);
      fs.closeSync(fd);
    }
    writeShard(file, contents);
    // Text that was deleted during the write must not come back into the cache.
    if (cacheEpoch(this.folders) !== this.#epoch || !contents.every(({ id }) => exists(id))) fs.rmSync(file);
  }
}
