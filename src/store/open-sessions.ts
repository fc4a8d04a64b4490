import fs from 'node:fs';
import path from 'node:path';
import { fieldsOf, parseJson } from '../events/fields';

const PROCESS_LOG = /^process-\d+-(\d+)\.log$/;

// Copilot 1.0.102 takes no lock on a session that it has resumed until the first prompt, yet it has read the log and
// will not read it again. Meanwhile it lists the session in one file, and names it in a log that has its pid.

function attempt<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

/** The ids that Copilot lists as open. One that was killed leaves its entry. */
export function listedAsOpen(home: string): string[] {
  const file = path.join(home, 'open-sessions-state.json');
  return fs.existsSync(file)
    ? Object.keys(fieldsOf(parseJson(attempt(() => fs.readFileSync(file, 'utf8')) ?? '')))
    : [];
}

/** The Copilot processes that have opened a session which is still listed, among those that `isLive` accepts. */
export function openersOf(home: string, id: string, isLive: (pid: number, file: string) => boolean): number[] {
  if (!listedAsOpen(home).includes(id)) return [];
  const dir = path.join(home, 'logs');
  return (attempt(() => fs.readdirSync(dir)) ?? []).flatMap((name) => {
    const pid = Number(PROCESS_LOG.exec(name)?.[1]);
    const file = path.join(dir, name);
    return pid && isLive(pid, file) && attempt(() => fs.readFileSync(file).includes(id)) ? pid : [];
  });
}
