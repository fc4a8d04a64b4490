import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { textOf } from '../events/fields';
import { messageOf, UserError } from '../runtime/errors';
import { readText } from './files';
import type { SessionRef } from './layout';

export interface Todo {
  title: string;
  description: string;
  /** `pending`, `in_progress`, `done` or `blocked`. */
  status: string;
}

export const planFile = (ref: SessionRef): string => path.join(ref.dir, 'plan.md');
export const filesDir = (ref: SessionRef): string => path.join(ref.dir, 'files');

export const readPlan = (ref: SessionRef): string | undefined => readText(planFile(ref));

/** What the agent keeps in the session's `files/`. */
export async function listSessionFiles(ref: SessionRef): Promise<{ name: string; bytes: number }[]> {
  if (!fs.existsSync(filesDir(ref))) return [];
  const { default: glob } = await import('fast-glob');
  const found = await glob('**', { cwd: filesDir(ref), dot: true, stats: true, followSymbolicLinks: false });
  return found
    .map((entry) => ({ name: entry.path, bytes: entry.stats?.size ?? 0 }))
    .sort((a, b) => (a.name < b.name ? -1 : 1));
}

/** Reads a copy of `session.db`, because opening SQLite leaves locks and journals beside the file. */
export async function readTodos(ref: SessionRef): Promise<Todo[]> {
  const original = path.join(ref.dir, 'session.db');
  if (!fs.existsSync(original)) return [];
  const { default: sqlite } = await import('node-sqlite3-wasm');
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), 'ctxdeck-'));
  try {
    const copy = path.join(scratch, 'session.db');
    for (const suffix of ['', '-wal'])
      if (fs.existsSync(original + suffix)) fs.writeFileSync(copy + suffix, fs.readFileSync(original + suffix));
    const database = new sqlite.Database(copy);
    try {
      // WASM has no shared memory, and without that only an exclusive connection can read a write-ahead log.
      database.exec('PRAGMA locking_mode = EXCLUSIVE');
      if (!database.get("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = 'todos'")) return [];
      const rows = database.all('SELECT * FROM todos ORDER BY rowid');
      return rows.map((row) => ({
        title: textOf(row.title),
        description: textOf(row.description),
        status: textOf(row.status),
      }));
    } finally {
      database.close();
    }
  } catch (error) {
    throw new UserError(`The todos in ${original} cannot be read: ${messageOf(error)}`);
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}
