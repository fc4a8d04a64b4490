import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Span } from '../../events/record';
import { makePrivateDir, PRIVATE_FILE } from '../../store/files';
import { readRange } from '../../store/log';

function openNameless(dir: string): number {
  const file = path.join(dir, `ctxdeck-scan-${randomUUID()}`);
  makePrivateDir(dir);
  const fd = fs.openSync(file, 'wx+', PRIVATE_FILE);
  fs.unlinkSync(file);
  return fd;
}

/** Copies of many files in one file with no name, which the system frees however this process ends. */
export class Pack {
  size = 0;
  readonly #fd: number;

  constructor(cacheDir: string) {
    try {
      this.#fd = openNameless(cacheDir);
    } catch {
      this.#fd = openNameless(os.tmpdir());
    }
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

  close(): void {
    fs.closeSync(this.#fd);
  }
}
