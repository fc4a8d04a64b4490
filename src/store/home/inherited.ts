import fs from 'node:fs';
import path from 'node:path';
import { atBestEffort } from '../../base/errors';
import { fieldsOf, listOf, textOf } from '../../base/fields';
import { readVersioned, writeVersioned } from '../../base/files';
import { recordsContaining } from '../../events/decode';
import type { SessionRef } from './layout';
import { withLog } from './log';

// A fork's history was written in other sessions, its sources, and names files in their folders. The one rule is that
// such a path stands for the same place in the fork's own folder.

const ORIGIN_FILE = 'ctxdeck/origin.json';
const ORIGIN_VERSION = 1;

/** The folder of a session in any text, also in JSON and on Windows. Its group is the id. */
export const SESSION_FOLDER = /(?<=session-state(?:\/|\\+))([\w-]+)/g;

/** Whether a name in a session's folder is the agent's work, and not Copilot's or ctxdeck's record of that one session. */
export const isInheritable = (name: string): boolean =>
  !/^(?:$|\.|events\.jsonl|workspace\.yaml|inuse\.|rewind-|ctxdeck$)/.test(name);

export interface Origin {
  sources: string[];
  /** A light fork has left out the steps from before this time. */
  stepsFrom?: number;
}

export const recordOrigin = (dir: string, origin: Origin): void =>
  writeVersioned(path.join(dir, ORIGIN_FILE), ORIGIN_VERSION, origin);

export const originOf = (ref: SessionRef): Partial<Origin> =>
  readVersioned<Partial<Origin>>(path.join(ref.dir, ORIGIN_FILE), ORIGIN_VERSION) ?? {};

/**
 * The ids of the sessions that this one descends from. Copilot's own forks have no record of them, but each system
 * prompt names the folder of the session that it was written in. This searches the whole log.
 */
export function sourcesOf(ref: SessionRef): Set<string> {
  const sources = new Set(listOf(originOf(ref).sources).map(textOf));
  withLog(ref.log, (log) => {
    for (const { event } of recordsContaining(log, '"system.message"'))
      if (event?.type === 'system.message')
        for (const id of textOf(fieldsOf(event.data).content).match(SESSION_FOLDER) ?? []) sources.add(id);
  });
  sources.delete(ref.id);
  return sources;
}

/** Maps an absolute path in a source's folder to the session's own. Any other path stays, and costs no reading. */
export function inheritedBy(ref: SessionRef): (file: string) => string {
  const folders = ref.flat ? [] : [ref.dir, atBestEffort(() => fs.realpathSync(ref.dir)) ?? ref.dir];
  let sources: Set<string> | undefined;
  return (file) => {
    for (const own of path.isAbsolute(file) ? folders : []) {
      const [id = '', ...inner] = path.relative(path.dirname(own), file).split(path.sep);
      if (id === '..' || id === ref.id || !isInheritable(inner[0] ?? '')) continue;
      sources ??= sourcesOf(ref);
      if (sources.has(id)) return path.join(own, ...inner);
    }
    return file;
  };
}
