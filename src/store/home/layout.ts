import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../base/errors';

/** Where one session is. Plain data, so that it can be handed to a worker. */
export interface SessionRef {
  home: string;
  id: string;
  /** For a flat session, the folder that it would move into. */
  dir: string;
  log: string;
  /** Stored as `{id}.jsonl`, with no folder. */
  flat: boolean;
}

export const LOG_FILE = 'events.jsonl';
/** ctxdeck's own data in a session: who may be sent its history, its engine, model and folders, and what its turns changed. */
export const CONSENTS = 'ctxdeck/providers.json';
export const CHOICES = 'ctxdeck/agent.json';
export const CAPTURES = 'ctxdeck/captures';
export const CAPTURE_SUFFIX = '.capture.jsonl';
const FLAT_SUFFIX = '.jsonl';

export const sessionsDir = (home: string): string => path.join(home, 'session-state');

/** ctxdeck's own data for the whole store. */
export const dataDir = (home: string): string => path.join(home, 'ctxdeck');

export const workspaceFile = (ref: SessionRef): string => path.join(ref.dir, 'workspace.yaml');

export const lockName = (pid: number): string => `inuse.${pid}.lock`;

// Thousands of these are made before the first frame, and path.join is slow.
function refIn(root: string, home: string, id: string, flat: boolean): SessionRef {
  const dir = root + path.sep + id;
  if (!flat) return { home, id, dir, log: dir + path.sep + LOG_FILE, flat };
  return { home, id, dir, log: id.endsWith(FLAT_SUFFIX) ? dir : dir + FLAT_SUFFIX, flat };
}

/** An id as it is shown, and as it can be typed. Programs that use Copilot's SDK choose ids whose starts may be alike. */
export const shortId = (id: string): string =>
  /^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i.test(id) ? id.slice(0, 8) : id;

export const sessionRef = (home: string, id: string, flat = false): SessionRef =>
  refIn(sessionsDir(home), home, id, flat);

/** Every session in the store. A flat log beside a folder of the same id keeps `.jsonl` in its id, so that neither is hidden. */
export function listSessions(home: string): SessionRef[] {
  const root = sessionsDir(home);
  const entries = (ifExists(() => fs.readdirSync(root, { withFileTypes: true })) ?? []).filter(
    ({ name }) => name[0] !== '.',
  );
  const folders = new Set(
    entries.filter((entry) => !entry.isFile() && !entry.name.endsWith(FLAT_SUFFIX)).map(({ name }) => name),
  );
  return entries.flatMap(({ name }) => {
    if (folders.has(name)) return refIn(root, home, name, false);
    if (!name.endsWith(FLAT_SUFFIX)) return [];
    const id = name.slice(0, -FLAT_SUFFIX.length);
    return refIn(root, home, folders.has(id) ? name : id, true);
  });
}

/** The session with exactly this id, as it is stored now. */
export function locateSession(home: string, id: string): SessionRef | undefined {
  if (!/^[^./\\\0][^/\\\0]{0,200}$/.test(id)) return undefined;
  const folder = sessionRef(home, id);
  if (ifExists(() => fs.statSync(folder.dir))?.isDirectory()) return folder;
  const flat = sessionRef(home, id, true);
  return fs.existsSync(flat.log) ? flat : undefined;
}

export const capturesDir = (ref: SessionRef): string => path.join(ref.dir, CAPTURES);
