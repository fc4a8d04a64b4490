import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Database } from 'node-sqlite3-wasm';
import { messageOf, UserError } from '../../base/errors';
import { PRIVATE_FILE } from '../../base/files';
import { fileStamp, statQuietly } from './stamp';

export const WRITE_AHEAD_LOG = '-wal';

/** Works on a copy of one of Copilot's databases, because opening SQLite leaves locks and journals beside the file. */
export async function withDatabaseCopy<T>(
  original: string,
  use: (database: Database, readBytes: () => Buffer) => T,
): Promise<T> {
  const { default: sqlite } = await import('node-sqlite3-wasm');
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'ctxdeck-'));
  try {
    const copy = path.join(scratch, 'copy.db');
    for (const suffix of ['', WRITE_AHEAD_LOG].filter((it) => fs.existsSync(original + it))) {
      await fs.promises.copyFile(original + suffix, copy + suffix, fs.constants.COPYFILE_FICLONE);
      fs.chmodSync(copy + suffix, PRIVATE_FILE);
    }
    const database = new sqlite.Database(copy);
    try {
      // WASM has no shared memory, and without that only an exclusive connection can read a write-ahead log.
      database.exec('PRAGMA locking_mode = EXCLUSIVE');
      return use(database, () => {
        database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
        return fs.readFileSync(copy);
      });
    } finally {
      database.close();
    }
  } catch (error) {
    throw new UserError(`${original} cannot be read: ${messageOf(error)}`);
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/** From 1.0.70 on, Copilot records each call there. That outlasts a kill, a rewind and a delete. */
export const storeDatabase = (home: string): string => path.join(home, 'session-store.db');

/** Empty if there is no database. */
export const databaseStamp = (home: string): string =>
  ['', WRITE_AHEAD_LOG].map((suffix) => fileStamp(statQuietly(storeDatabase(home) + suffix))).join('');
