import fs from 'node:fs';
import path from 'node:path';
import { fieldsOf, parseJson } from '../events/fields';
import { atBestEffort } from '../runtime/errors';
import { isOwner } from './processes';

const PROCESS_LOG = /^process-\d+-(\d+)\.log$/;

// Copilot 1.0.102 takes no lock on a session that it has resumed until the first prompt, yet it has read the log and
// will not read it again. Meanwhile it lists the session in one file, and names it in a log that has its pid.

/** Copilot's list. A process that was killed leaves its entry. */
function listedAsOpen(home: string): string[] {
  const file = path.join(home, 'open-sessions-state.json');
  return fs.existsSync(file)
    ? Object.keys(fieldsOf(parseJson(atBestEffort(() => fs.readFileSync(file, 'utf8')) ?? '')))
    : [];
}

/** The sessions that a live Copilot has opened and still lists, or only the one with this id. */
export function openSessions(home: string, only?: string): { id: string; pid: number }[] {
  const ids = listedAsOpen(home).filter((id) => id === (only ?? id));
  if (ids.length === 0) return [];
  const dir = path.join(home, 'logs');
  return (atBestEffort(() => fs.readdirSync(dir)) ?? []).flatMap((name) => {
    const pid = Number(PROCESS_LOG.exec(name)?.[1]);
    const file = path.join(dir, name);
    const log = isOwner(pid, file) ? atBestEffort(() => fs.readFileSync(file)) : undefined;
    return ids.filter((id) => log?.includes(id)).map((id) => ({ id, pid }));
  });
}
