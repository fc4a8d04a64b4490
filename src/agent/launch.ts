import type { Environment } from '../base/environment';
import { UserError } from '../base/errors';
import { tidyName } from '../sessions/names';
import { resolveSession } from '../store/catalog/resolve';
import type { SessionSummary } from '../store/catalog/summary';
import { createSession } from '../store/home/create';
import { type SessionRef, sessionRef } from '../store/home/layout';
import { isFolder, placeOf } from '../workspace/place';
import { isIn } from '../workspace/same-folder';

/** A new, empty session in a folder, by default the one in which ctxdeck was started. */
export function startSession(
  environment: Environment,
  { cwd = environment.cwd, name }: { cwd?: string; name?: string } = {},
): SessionRef {
  if (!isFolder(cwd)) throw new UserError(`The folder ${cwd} does not exist.`);
  return createSession(environment.home, { place: placeOf(cwd), name: name && tidyName(name) });
}

/** As the command line gives them: `true` is a flag with no value. */
export interface LaunchFlags {
  resume?: string | boolean;
  continue?: string | boolean;
  name?: string;
}

const CHECKPOINT = /^(?:(.+):)?\s*(\d+)$/s;

/** Told that `--continue` has no session in this folder, and takes this one. It throws to refuse that. */
export type OnElsewhere = (latest: SessionSummary) => void;

/** The last one used in `folder` if there is one, and otherwise of all. Undefined in a store with no conversation. */
async function latestSession(
  environment: Environment,
  wanted?: { folder: string; onElsewhere: OnElsewhere },
): Promise<SessionRef | undefined> {
  const used = (await import('../store/catalog/catalog')).readCatalog(environment).filter(({ hasPrompt }) => hasPrompt);
  const here = wanted && used.find((summary) => isIn(summary, wanted.folder));
  const latest = here ?? used[0];
  if (latest && !here) wanted?.onElsewhere(latest);
  return latest && sessionRef(environment.home, latest.id, latest.flat);
}

async function continued(
  environment: Environment,
  given: string | true,
  name: string | undefined,
  onElsewhere: OnElsewhere,
): Promise<SessionRef> {
  const [, session, checkpoint] = given === true ? [] : (CHECKPOINT.exec(given.trim()) ?? []);
  if (given !== true && !checkpoint)
    throw new UserError(
      `--continue takes a checkpoint's number, or SESSION:NUMBER, and not "${given}". To open a session, use --resume.`,
    );
  const ref = session
    ? await resolveSession(environment, session)
    : await latestSession(environment, { folder: environment.cwd, onElsewhere });
  if (!ref) throw new UserError('There is no session to continue.');
  if (!checkpoint) return ref;
  const [{ forkFromCheckpoint }, { tidyName }] = await Promise.all([
    import('../compaction/new-sessions'),
    import('../sessions/names'),
  ]);
  return forkFromCheckpoint(ref, checkpoint, tidyName(name ?? '') || undefined);
}

/**
 * The session that the flags name, made or forked if they say so. Undefined if they name none.
 * A bare `--resume` is the latest session, which the dashboard's picker finds sooner by itself.
 */
export async function sessionToOpen(
  environment: Environment,
  flags: LaunchFlags,
  onElsewhere: OnElsewhere,
): Promise<SessionRef | undefined> {
  const { resume, name } = flags;
  const isGiven = (flag: string | boolean | undefined): flag is string | true => flag !== undefined && flag !== false;
  if (isGiven(resume) && isGiven(flags.continue)) throw new UserError('Give --resume or --continue, and not both.');
  if (name !== undefined && (isGiven(resume) || flags.continue === true))
    throw new UserError('--name names a new session. To name an existing one, use `ctxdeck rename`.');
  if (isGiven(flags.continue)) return continued(environment, flags.continue, name, onElsewhere);
  if (isGiven(resume)) return resume === true ? latestSession(environment) : resolveSession(environment, resume);
  return name === undefined ? undefined : startSession(environment, { name });
}
