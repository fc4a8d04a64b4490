import fs from 'node:fs';
import path from 'node:path';
import { ifExists, UserError } from '../../base/errors';
import { dataDir, locateSession } from './layout';

const PINS_VERSION = 1;
const SUFFIX = '.json';

// A file for each pin, so that two ctxdecks cannot undo each other's, and no damage can unpin a session.
const pinsDir = (home: string) => path.join(dataDir(home), 'pins');
const pinFile = (home: string, id: string) => path.join(pinsDir(home), path.basename(id) + SUFFIX);

/** The ids of the sessions that prune and delete-all skip. */
export const readPins = (home: string): Set<string> =>
  new Set(
    (ifExists(() => fs.readdirSync(pinsDir(home))) ?? []).flatMap((name) =>
      name.endsWith(SUFFIX) ? name.slice(0, -SUFFIX.length) : [],
    ),
  );

export const isPinned = (home: string, id: string): boolean => fs.existsSync(pinFile(home, id));

/** A pin is kept outside the session, so this also works while another process has it. */
export async function setPinned(home: string, id: string, on: boolean): Promise<void> {
  if (!on) {
    fs.rmSync(pinFile(home, id), { force: true });
    return;
  }
  if (!locateSession(home, id)) throw new UserError(`Session ${id} no longer exists.`);
  // Loaded here, because the picker reads pins before its first frame.
  (await import('../../base/files')).writeVersioned(pinFile(home, id), PINS_VERSION, {});
}
