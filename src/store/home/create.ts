import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { makePrivateDir, namesIn, rename, writePrivate } from '../../base/files';
import { encodeEvents, type NewEvent, sessionStart } from '../../events/encode';
import type { Place } from '../../events/entry';
import { checkpointIndexText } from './checkpoints';
import { LOG_FILE, type SessionRef, sessionRef, sessionsDir } from './layout';
import { changeWorkspace, type WorkspaceChanges } from './workspace';

export const placeKeys = ({ cwd, gitRoot, repository, branch }: Place): WorkspaceChanges => ({
  cwd: cwd || null,
  git_root: gitRoot ?? null,
  repository: repository ?? null,
  branch: branch ?? null,
});

/** The keys that Copilot needs in a `workspace.yaml`. */
export function freshWorkspace(id: string, place: Place, createdAt = Date.now()): WorkspaceChanges {
  return {
    id,
    ...placeKeys(place),
    user_named: false,
    summary_count: 0,
    created_at: new Date(createdAt).toISOString(),
    updated_at: new Date().toISOString(),
  };
}

const DRAFT_PREFIX = '.ctxdeck-new-';

/** The folders of sessions that are being made, or whose making was killed. */
export const draftDirs = (home: string): string[] =>
  namesIn(sessionsDir(home))
    .filter((name) => name.startsWith(DRAFT_PREFIX))
    .map((name) => path.join(sessionsDir(home), name));

/** Fills a hidden folder and then renames it into the store, so that no one ever sees half a session. */
export function publishSession(home: string, fill: (dir: string, ref: SessionRef) => void): SessionRef {
  const ref = sessionRef(home, randomUUID());
  const dir = path.join(sessionsDir(home), DRAFT_PREFIX + ref.id);
  try {
    // Copilot writes no checkpoint where this folder is missing.
    makePrivateDir(path.join(dir, 'checkpoints'));
    makePrivateDir(path.join(dir, 'files'));
    fill(dir, ref);
    rename(dir, ref.dir);
  } catch (error) {
    fs.rmSync(dir, { recursive: true, force: true });
    throw error;
  }
  return ref;
}

export interface NewSession {
  place: Place;
  name?: string;
  model?: string;
  /** Events to follow `session.start`. */
  events?: NewEvent[];
  /** Other files, by their path inside the session. */
  files?: Record<string, string>;
  /** How many checkpoints those files hold. */
  checkpoints?: number;
}

export function createSession(home: string, session: NewSession): SessionRef {
  const { place, name, model, events = [], files = {}, checkpoints = 0 } = session;
  const keys = { summary_count: checkpoints, ...(name ? { name, user_named: true } : {}) };
  return publishSession(home, (dir, { id }) => {
    const all = {
      [LOG_FILE]: encodeEvents([sessionStart(id, { ...place }, model), ...events], null),
      'workspace.yaml': changeWorkspace(undefined, keys, freshWorkspace(id, place)),
      'checkpoints/index.md': checkpointIndexText([]),
      ...files,
    };
    for (const [file, content] of Object.entries(all)) writePrivate(path.join(dir, file), content);
  });
}
