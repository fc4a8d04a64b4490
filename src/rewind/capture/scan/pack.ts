import fs from 'node:fs';
import path from 'node:path';
import { makePrivateDir, PRIVATE_FILE } from '../../../base/files';
import type { Span } from '../../../events/record';
import { newScanName, removeScans, scanDir } from '../../../store/captures/pending';
import { appendBytes } from '../../../store/home/append';
import { readRange } from '../../../store/home/log';

const [CONTENTS, INDEX] = ['contents', 'index.jsonl'];

/** A pack as it was at one moment. Both of its files only grow, so the length of the index is enough. */
export interface PackVersion {
  name: string;
  indexBytes: number;
}

/** The copies of many files in one file in the store, and an index of what is known about each path. */
export class Pack<Item> {
  size = 0;
  readonly #dir: string;
  readonly #fd: number;
  #indexBytes = 0;
  #flushedSize = 0;
  readonly #unwritten = new Map<string, Item | null>();

  /** With a name, it opens an existing pack for reading. */
  constructor(
    private readonly home: string,
    readonly name = newScanName(),
    isNew = true,
  ) {
    this.#dir = scanDir(home, name);
    if (isNew) makePrivateDir(this.#dir);
    this.#fd = fs.openSync(path.join(this.#dir, CONTENTS), isNew ? 'wx+' : 'r', PRIVATE_FILE);
  }

  /** False once the trash has been emptied of it. */
  get exists(): boolean {
    return fs.existsSync(this.#dir);
  }

  add(bytes: Buffer): Span {
    const offset = this.size;
    for (let done = 0; done < bytes.length; )
      done += fs.writeSync(this.#fd, bytes, done, bytes.length - done, offset + done);
    this.size += bytes.length;
    return { offset, length: bytes.length };
  }

  read({ offset, length }: Span): Buffer {
    return readRange(this.#fd, offset, length);
  }

  /** `null` takes a path out of the index. */
  set(file: string, item: Item | null): void {
    this.#unwritten.set(file, item);
  }

  /** Puts all of it on the disk. */
  flush(): PackVersion {
    if (this.size > this.#flushedSize) fs.fdatasyncSync(this.#fd);
    this.#flushedSize = this.size;
    if (this.#unwritten.size > 0) {
      const lines = Buffer.from(Array.from(this.#unwritten, (line) => `${JSON.stringify(line)}\n`).join(''));
      appendBytes(path.join(this.#dir, INDEX), lines, { flush: true });
      this.#indexBytes += lines.length;
      this.#unwritten.clear();
    }
    return { name: this.name, indexBytes: this.#indexBytes };
  }

  itemsAt({ indexBytes }: PackVersion): Map<string, Item> {
    const items = new Map<string, Item>();
    const lines = fs.readFileSync(path.join(this.#dir, INDEX)).toString('utf8', 0, indexBytes).split('\n');
    for (const [file, item] of lines.filter(Boolean).map((line): [string, Item | null] => JSON.parse(line))) {
      if (item) items.set(file, item);
      else items.delete(file);
    }
    return items;
  }

  close(): void {
    fs.closeSync(this.#fd);
  }

  /** It stays on the disk for as long as a pending call needs it. */
  discard(): void {
    this.close();
    removeScans(this.home, (name) => name === this.name);
  }
}
