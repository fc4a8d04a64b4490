import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort } from '../../base/errors';
import { fieldsOf, parseJson, textOf } from '../../base/fields';
import { lockName, sessionRef } from './layout';
import { type ProcessLog, processLogs } from './process-logs';
import { statQuietly } from './stamp';

// Copilot 1.0.102 takes no lock on a session that it has resumed until the first prompt, yet it has read the log and
// will not read it again. Meanwhile only its own log tells and, if it runs in a terminal, a list in the home.

/** How long before the line that logs a close the lock may go. */
const UNLOCK_SLACK_MS = 100;

/** The sessions on Copilot's list that were opened after a time. A process that was killed leaves its entries. */
function listedSince(home: string, time: number): string[] {
  const text = atBestEffort(() => fs.readFileSync(path.join(home, 'open-sessions-state.json'), 'utf8'));
  return Object.entries(fieldsOf(parseJson(text ?? ''))).flatMap(([id, entry]) =>
    Date.parse(textOf(fieldsOf(entry).openedAt)) >= time ? id : [],
  );
}

/** A folder's time moves when a lock comes or goes. */
const isUntouchedSince = (home: string, id: string, time: number) =>
  Math.floor(statQuietly(sessionRef(home, id).dir)?.mtimeMs ?? Number.POSITIVE_INFINITY) <= time;

/** Where the log does not say which of several sessions was closed, each counts as open until that is settled. */
function openByCount(home: string, { loads, openCount, pid }: ProcessLog): string[] {
  const ids = [...loads.keys()];
  if (ids.length <= openCount) return ids;
  const isLocked = (id: string) => fs.existsSync(path.join(sessionRef(home, id).dir, lockName(pid)));
  const certain = ids.filter((id) => loads.get(id)?.closeAt === undefined || isLocked(id));
  if (certain.length >= openCount) return certain;
  return ids.filter(
    (id) => certain.includes(id) || isUntouchedSince(home, id, Number(loads.get(id)?.closeAt) - UNLOCK_SLACK_MS),
  );
}

function openIn(home: string, log: ProcessLog): string[] {
  if (log.logsCloses && log.logsLoads) return openByCount(home, log);
  const listed = listedSince(home, log.startedAt);
  // The list names no process, so without a load in this log, all its entries may be this one's.
  if (!log.logsLoads) return log.logsCloses ? [] : listed;
  return [...log.loads].flatMap(([id, { loadAt }]) =>
    listed.includes(id) || isUntouchedSince(home, id, loadAt) ? id : [],
  );
}

/** The sessions that a live Copilot has open, with or without a lock, or only the one with this id. */
export function openSessions(home: string, only?: string): { id: string; pid: number }[] {
  return processLogs(home).flatMap((log) => {
    if (only && log.logsLoads && !log.loads.has(only)) return [];
    const ids = openIn(home, log).filter((id) => id === (only ?? id));
    return ids.length > 0 && log.isLive ? ids.map((id) => ({ id, pid: log.pid })) : [];
  });
}
