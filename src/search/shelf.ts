import fs from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { locateSession } from '../store/layout';
import { readRange } from '../store/log';
import { type CacheFolders, searchCacheDir, shardOf } from '../store/search-files';

const MAGIC = 'ctxdeck search 1';
/** The magic, then the header's length and checksum. The header follows, and then the blocks. */
const PREFIX_BYTES = MAGIC.length + 8;
const MAX_UNSAVED_BYTES = 64 << 20;

/** `start` counts from the end of the header. */
type Row<Label> = [id: string, start: number, length: number, checksum: number, label: Label];

interface Shard<Label> {
  fd?: number;
  blocksAt: number;
  rows: Map<string, Row<Label>>;
}

/** A cache that holds one block of bytes and a small label for each session. Whatever is missing or damaged reads as absent. */
export class Shelf<Label> {
  readonly #shards = new Map<string, Shard<Label>>();
  readonly #unsaved = new Map<string, { label: Label; block: Buffer }>();
  readonly #dir: string;
  #unsavedBytes = 0;
  #scratch = Buffer.allocUnsafeSlow(1 << 16);

  constructor(
    private readonly folders: CacheFolders,
    private readonly kind: string,
  ) {
    this.#dir = searchCacheDir(folders);
  }

  label(id: string): Label | undefined {
    return this.#unsaved.get(id)?.label ?? this.#shard(shardOf(id)).rows.get(id)?.[4];
  }

  /** The bytes are good until the next call. */
  block(id: string): Buffer | undefined {
    const unsaved = this.#unsaved.get(id);
    if (unsaved) return unsaved.block;
    const { fd, blocksAt, rows } = this.#shard(shardOf(id));
    const row = rows.get(id);
    if (!row || fd === undefined) return undefined;
    if (this.#scratch.length < row[2]) this.#scratch = Buffer.allocUnsafeSlow(row[2] * 2);
    const block = this.#scratch.subarray(0, fs.readSync(fd, this.#scratch, 0, row[2], blocksAt + row[1]));
    return crc32(block) === row[3] ? block : undefined;
  }

  put(id: string, label: Label, block: Buffer): void {
    if (this.#unsavedBytes > MAX_UNSAVED_BYTES) this.save();
    this.#unsaved.set(id, { label, block });
    this.#unsavedBytes += block.length;
  }

  /** The sessions that are on disk in the cache, and not among these. */
  strays(present: ReadonlySet<string>): string[] {
    const strays: string[] = [];
    for (const name of this.#savedShards())
      for (const id of this.#shard(name).rows.keys()) if (!present.has(id)) strays.push(id);
    return strays;
  }

  /** Best effort: without its cache a search is only slower. */
  save(): void {
    for (const name of new Set([...this.#unsaved.keys()].map(shardOf))) this.#write(name);
    this.#unsaved.clear();
    this.#unsavedBytes = 0;
  }

  /** Lets go of the files, so that the next use sees them afresh. What is unsaved stays. */
  close(): void {
    for (const name of [...this.#shards.keys()]) this.#closeShard(name);
  }

  #fileOf(name: string): string {
    return `${this.#dir}${path.sep}${name}.${this.kind}`;
  }

  #savedShards(): string[] {
    try {
      return fs
        .readdirSync(this.#dir)
        .flatMap((file) => (path.extname(file) === `.${this.kind}` ? path.parse(file).name : []));
    } catch {
      return [];
    }
  }

  #shard(name: string): Shard<Label> {
    let shard = this.#shards.get(name);
    if (shard) return shard;
    shard = { blocksAt: 0, rows: new Map() };
    this.#shards.set(name, shard);
    try {
      shard.fd = fs.openSync(this.#fileOf(name), 'r');
      const prefix = readRange(shard.fd, 0, PREFIX_BYTES);
      const length = Math.min(prefix.readUInt32LE(MAGIC.length), fs.fstatSync(shard.fd).size);
      const header = readRange(shard.fd, PREFIX_BYTES, length);
      if (prefix.indexOf(MAGIC) !== 0 || crc32(header) !== prefix.readUInt32LE(MAGIC.length + 4)) return shard;
      shard.blocksAt = PREFIX_BYTES + length;
      for (const row of JSON.parse(header.toString()) as Row<Label>[]) shard.rows.set(row[0], row);
    } catch {
      // It stays empty, and is written afresh.
    }
    return shard;
  }

  #closeShard(name: string): void {
    const fd = this.#shards.get(name)?.fd;
    if (fd !== undefined) fs.closeSync(fd);
    this.#shards.delete(name);
  }

  #write(name: string): void {
    const exists = (id: string) => locateSession(this.folders.home, id) !== undefined;
    const unsaved = [...this.#unsaved.keys()].filter((id) => shardOf(id) === name);
    const rows: Row<Label>[] = [];
    const blocks: Buffer[] = [];
    let start = 0;
    for (const id of new Set([...this.#shard(name).rows.keys(), ...unsaved])) {
      const block = exists(id) && this.block(id);
      if (!block) continue;
      rows.push([id, start, block.length, crc32(block), this.label(id) as Label]);
      blocks.push(Buffer.from(block));
      start += block.length;
    }
    this.#closeShard(name);
    const header = Buffer.from(JSON.stringify(rows));
    const prefix = Buffer.alloc(PREFIX_BYTES, MAGIC);
    prefix.writeUInt32LE(header.length, MAGIC.length);
    prefix.writeUInt32LE(crc32(header), MAGIC.length + 4);
    const file = this.#fileOf(name);
    const draft = `${file}.${process.pid}.tmp`;
    try {
      fs.mkdirSync(this.#dir, { recursive: true, mode: 0o700 });
      fs.writeFileSync(draft, Buffer.concat([prefix, header, ...blocks]), { mode: 0o600 });
      fs.renameSync(draft, file);
      // A session that was deleted during the write must not come back into the cache.
      if (!rows.every(([id]) => exists(id))) fs.rmSync(file);
    } catch {
      fs.rm(draft, () => {});
    }
  }
}
