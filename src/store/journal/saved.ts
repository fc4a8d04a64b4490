import fs from 'node:fs';
import path from 'node:path';
import { PRIVATE_FILE } from '../../base/files';
import type { SavedState } from './entries';
import type { FileState } from './file-state';

/** Real copies in one entry's folder. */
export class SavedCopies {
  #count = 0;

  constructor(private readonly dir: string) {}

  save(bytes: Buffer): string {
    const name = `copy-${++this.#count}`;
    fs.writeFileSync(path.join(this.dir, name), bytes, { flag: 'wx', mode: PRIVATE_FILE });
    return name;
  }

  /** Call it before anything relies on the copies. One pass at the end costs far less than a flush after each write. */
  flush(): void {
    for (let number = 1; number <= this.#count; number++) {
      const fd = fs.openSync(path.join(this.dir, `copy-${number}`), 'r+');
      try {
        fs.fsyncSync(fd);
      } finally {
        fs.closeSync(fd);
      }
    }
  }

  load(name: string): Buffer {
    return fs.readFileSync(path.join(this.dir, name));
  }

  saveState(state: FileState): SavedState {
    if (state.kind !== 'file') return state;
    const { bytes, ...rest } = state;
    return { ...rest, copy: this.save(bytes) };
  }

  loadState(state: SavedState): FileState {
    if (state.kind !== 'file') return state;
    const { copy, ...rest } = state;
    return { ...rest, bytes: this.load(copy) };
  }
}

/** Relative inside the home, so that the journal still works after the home has moved. */
export const storedPath = (home: string, file: string): string =>
  file.startsWith(home + path.sep) ? file.slice(home.length + 1) : file;
