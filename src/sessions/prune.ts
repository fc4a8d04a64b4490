import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../base/environment';
import { namesIn } from '../base/files';
import { readCatalog } from '../store/catalog/catalog';
import type { SessionSummary } from '../store/catalog/summary';
import { checkpointFiles } from '../store/home/checkpoints';
import { lastUseOf } from '../store/home/last-use';
import { type SessionRef, sessionRef, workspaceFile } from '../store/home/layout';
import { filesDir, planFile } from '../store/home/notes';
import { readPins } from '../store/home/pins';
import { recoveryBackups } from '../store/home/recovery-backups';
import { diskUse } from './trash';

/** A session has to meet all that are given. With none, every session is selected, as delete-all needs. */
export interface PruneCriteria {
  /** Last used before this time. */
  before?: number;
  /** Its log has more bytes than this. */
  largerThan?: number;
  empty?: boolean;
}

export type PruneCandidate = Pick<SessionSummary, 'id' | 'flat' | 'name' | 'bytes' | 'updatedAt'>;
export type Skipped = PruneCandidate & { reason: 'pinned' | 'in use' | 'used since the preview' };

export interface PrunePlan {
  /** Last used first. */
  sessions: PruneCandidate[];
  skipped: Skipped[];
  bytes: number;
}

/** What Copilot leaves in a folder that it never used. */
const MAX_LEFTOVER_BYTES = 300;

/** A session with no prompt in its log may still have a plan, files, or messages that doctor can recover. A folder may also be no session at all. */
const holdsWork = (ref: SessionRef) =>
  !ref.flat &&
  (fs.existsSync(planFile(ref)) ||
    [filesDir(ref), path.join(ref.dir, 'research')].some((dir) => namesIn(dir).length > 0) ||
    checkpointFiles(ref).size > 0 ||
    recoveryBackups(ref).length > 0 ||
    (![ref.log, workspaceFile(ref)].some(fs.existsSync) && diskUse(ref.dir) > MAX_LEFTOVER_BYTES));

/** This may read every session: not for the thread that paints. */
export function selectSessions(environment: Environment, criteria: PruneCriteria): PrunePlan {
  const { before = Number.POSITIVE_INFINITY, largerThan = -1, empty } = criteria;
  const pins = readPins(environment.home);
  const plan: PrunePlan = { sessions: [], skipped: [], bytes: 0 };
  for (const summary of readCatalog(environment)) {
    const { id, flat, name, bytes, updatedAt, hasPrompt, holders } = summary;
    if (updatedAt >= before || bytes <= largerThan) continue;
    if (criteria.before !== undefined && lastUseOf(environment.home, summary) >= before) continue;
    if (empty && (hasPrompt || holdsWork(sessionRef(environment.home, id, flat)))) continue;
    const candidate = { id, flat, name, bytes, updatedAt };
    if (pins.has(id)) plan.skipped.push({ ...candidate, reason: 'pinned' });
    else if (holders.length > 0) plan.skipped.push({ ...candidate, reason: 'in use' });
    else {
      plan.sessions.push(candidate);
      plan.bytes += bytes;
    }
  }
  return plan;
}
