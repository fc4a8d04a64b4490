import fs from 'node:fs';
import path from 'node:path';
import { textOf } from '../../base/fields';
import { readText, writePrivate } from '../../base/files';
import { WRITE_AHEAD_LOG, withDatabaseCopy } from './database';
import type { SessionRef } from './layout';
import { fileStamp, statQuietly } from './stamp';

export interface Todo {
  /** What the agent's SQL calls it. An item of a checklist has none. */
  id?: string;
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

export const databaseFile = (ref: SessionRef): string => path.join(ref.dir, 'session.db');

/** Makes the database one file, with the same content. A write-ahead log beside a replaced database would damage it. */
export async function foldWriteAheadLog(ref: SessionRef): Promise<void> {
  const file = databaseFile(ref);
  if (!fs.existsSync(file + WRITE_AHEAD_LOG)) return;
  writePrivate(file, await withDatabaseCopy(file, (_, readBytes) => readBytes()));
  for (const suffix of [WRITE_AHEAD_LOG, '-shm']) fs.rmSync(file + suffix, { force: true });
}

export async function readTodos(ref: SessionRef): Promise<Todo[]> {
  if (!fs.existsSync(databaseFile(ref))) return [];
  return withDatabaseCopy(databaseFile(ref), (database) => {
    if (!database.get("SELECT 1 FROM sqlite_master WHERE type = 'table' AND name = 'todos'")) return [];
    return database.all('SELECT * FROM todos ORDER BY rowid').map((row) => ({
      id: String(row.id ?? ''),
      title: textOf(row.title),
      description: textOf(row.description),
      status: textOf(row.status),
    }));
  });
}

const FENCED = /^[ \t]*(```|~~~)[\s\S]*?^[ \t]*\1/gm;
const CHECKED_ITEM = /^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[([ xX])\][ \t]+(\S.*)/gm;

/** The task-list items of a Markdown text, outside its code blocks. */
const checklistOf = (markdown: string): Todo[] =>
  Array.from(markdown.replace(FENCED, '').matchAll(CHECKED_ITEM), ([, mark, title = '']) => ({
    title: title.trimEnd(),
    description: '',
    status: mark === ' ' ? 'pending' : 'done',
  }));

/** Copilot's todos, and the checklist of `plan.md`, which is where the built-in engine keeps its own. */
export function todoListOf({ todos, plan }: { todos: Todo[]; plan: string }): Todo[] {
  const titles = new Set(todos.map(({ title }) => title));
  return [...todos, ...checklistOf(plan).filter(({ title }) => !titles.has(title))];
}

export interface PlanProgress {
  done: number;
  total: number;
  /** The title of the todo in hand. */
  current?: string;
}

let lastProgress: { stamp: string; progress?: PlanProgress } | undefined;

/** Undefined if the session has no todos. A live session asks with each event, so the files are read only when they change. */
export async function planProgress(ref: SessionRef): Promise<PlanProgress | undefined> {
  const files = [planFile(ref), databaseFile(ref), databaseFile(ref) + WRITE_AHEAD_LOG];
  const stamp = files.map((file) => file + fileStamp(statQuietly(file))).join();
  if (stamp !== lastProgress?.stamp) {
    // A database that is being written may not be readable just now.
    const todos = todoListOf({ todos: await readTodos(ref).catch(() => []), plan: readPlan(ref) ?? '' });
    const done = todos.filter(({ status }) => status === 'done').length;
    const current = todos.find(({ status }) => status === 'in_progress')?.title;
    lastProgress = { stamp, progress: todos.length > 0 ? { done, total: todos.length, current } : undefined };
  }
  return lastProgress.progress;
}
