/**
 * The agent keeps its todos, and any tables of its own, in the session's SQLite database. Nothing saves that at each
 * turn, but the log has every statement. Running those again gives the tables as they were at the cut.
 */
import fs from 'node:fs';
import { isDeepStrictEqual } from 'node:util';
import type { Database, NormalQueryResult as Row } from 'node-sqlite3-wasm';
import { atBestEffort, explain } from '../base/errors';
import { fieldsOf, textOf } from '../base/fields';
import { listSome } from '../base/text/format';
import type { ToolCall } from '../events/entry';
import { withDatabaseCopy } from '../store/home/database';
import type { SessionRef } from '../store/home/layout';
import type { Log } from '../store/home/log';
import { entriesContaining } from '../store/home/log';
import { databaseFile } from '../store/home/notes';

/** The tables that Copilot makes before the first statement. */
const FIRST_TABLES = `
  CREATE TABLE todos (
    id TEXT PRIMARY KEY, title TEXT NOT NULL, description TEXT,
    status TEXT DEFAULT 'pending' CHECK(status IN ('pending', 'in_progress', 'done', 'blocked')),
    created_at TEXT DEFAULT (datetime('now')), updated_at TEXT DEFAULT (datetime('now')));
  CREATE TABLE todo_deps (
    todo_id TEXT NOT NULL, depends_on TEXT NOT NULL, PRIMARY KEY (todo_id, depends_on),
    FOREIGN KEY (todo_id) REFERENCES todos(id), FOREIGN KEY (depends_on) REFERENCES todos(id));`;
const QUOTED = /'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|--.*|\/\*[\s\S]*?\*\//g;
/** These write other files. Copilot refuses them too. */
const REACHES_OUT = /\b(?:attach|vacuum|pragma)\b/i;
const TIME = /^\d{4}-\d\d-\d\d[ T]\d\d:\d\d/;

interface Table {
  schema: string;
  rows: Row[];
}

export interface TodosBack {
  /** The database as it should be. Undefined if it stays as it is. */
  bytes?: Buffer;
  remarks: string[];
}

/** The statements of a call to Copilot's `sql` tool, if it works on the session's database. */
export function queryOf({ name, args }: ToolCall): string | undefined {
  const { query, database = 'session' } = fieldsOf(args);
  return name === 'sql' && database === 'session' ? textOf(query) : undefined;
}

function loggedQueries(log: Log): { offset: number; query: string }[] {
  return [...entriesContaining(log, '"sql"')].flatMap((entry) => {
    const query = entry.kind === 'callStart' ? queryOf(entry.call) : undefined;
    return query && !REACHES_OUT.test(query.replace(QUOTED, ' ')) ? { offset: entry.offset, query } : [];
  });
}

const quoted = (name: string) => `"${name.replaceAll('"', '""')}"`;

function tablesOf(database: Database): Map<string, Table> {
  const tables = database.all("SELECT name, sql FROM sqlite_master WHERE type = 'table' AND name NOT LIKE 'sqlite_%'");
  return new Map(
    tables.map(({ name, sql }) => [
      String(name),
      { schema: String(sql), rows: database.all(`SELECT * FROM ${quoted(String(name))}`) as Row[] },
    ]),
  );
}

/** The tables just before offset `at`, and at the end. A statement that failed then fails here in the same way. */
function replay(database: Database, log: Log, at: number): Map<string, Table>[] {
  const queries = loggedQueries(log);
  database.exec(FIRST_TABLES);
  return [queries.filter(({ offset }) => offset < at), queries.filter(({ offset }) => offset >= at)].map((part) => {
    for (const { query } of part) {
      atBestEffort(() => database.exec(query));
      if (database.inTransaction) database.exec('ROLLBACK');
    }
    return tablesOf(database);
  });
}

/** A replayed row has other times than the real one. */
const keyOf = (row: Row) =>
  Object.entries(row)
    .map(([name, value]) => `${name}=${TIME.test(String(value)) ? '' : value}`)
    .join('\0');

/** False if the table is not what the log explains, and so stays. Rows that the log knows nothing of stay too. */
function takeTableBack(database: Database, name: string, before?: Table, after?: Table, actual?: Table): boolean {
  const real = new Map(actual?.rows.map((row) => [keyOf(row), row]));
  const logged = new Set(after?.rows.map(keyOf));
  const extra = actual?.rows.filter((row) => !logged.has(keyOf(row))) ?? [];
  const isReshaped = before?.schema !== after?.schema;
  if ([...logged].some((key) => !real.has(key)) || (isReshaped && extra.length > 0) || !after !== !actual) return false;
  database.exec(`${isReshaped ? 'DROP TABLE IF EXISTS' : 'DELETE FROM'} ${quoted(name)}`);
  if (isReshaped && before) database.exec(before.schema);
  for (const row of [...(before?.rows.map((row) => real.get(keyOf(row)) ?? row) ?? []), ...extra]) {
    const columns = Object.keys(row);
    const insert = `INSERT OR REPLACE INTO ${quoted(name)} (${columns.map(quoted)}) VALUES (${columns.map(() => '?')})`;
    database.run(insert, Object.values(row));
  }
  return true;
}

/** The session's database as it was just before offset `at` of the log. It writes only to a copy. */
export async function todosAt(ref: SessionRef, log: Log, at: number): Promise<TodosBack> {
  if (ref.flat || !fs.existsSync(databaseFile(ref))) return { remarks: [] };
  const { default: sqlite } = await import('node-sqlite3-wasm');
  const scratch = new sqlite.Database();
  try {
    const [before = new Map<string, Table>(), after = before] = replay(scratch, log, at);
    const changed = [...new Set([...before.keys(), ...after.keys()])].filter(
      (name) => !isDeepStrictEqual(before.get(name), after.get(name)),
    );
    if (changed.length === 0) return { remarks: [] };
    return await withDatabaseCopy(databaseFile(ref), (database, readBytes) => {
      const actual = tablesOf(database);
      database.exec('PRAGMA foreign_keys = OFF; PRAGMA secure_delete = ON');
      const left = changed.filter(
        (name) => !takeTableBack(database, name, before.get(name), after.get(name), actual.get(name)),
      );
      const remarks = [
        left.length < changed.length && 'The todos go back with the conversation.',
        left.length > 0 &&
          `The log does not explain what is in these tables of the agent, so they stay: ${listSome(left)}.`,
      ];
      return {
        bytes: left.length < changed.length ? readBytes() : undefined,
        remarks: remarks.filter((it) => it !== false),
      };
    });
  } catch (error) {
    return { remarks: [`The todos stay as they are. ${explain(error)}`] };
  } finally {
    scratch.close();
  }
}
