import type { Environment } from '../runtime/environment';
import { UserError } from '../runtime/errors';
import { createSession } from '../store/create';
import { tidyName } from '../store/housekeeping';
import type { SessionRef } from '../store/layout';
import { isFolder, placeOf } from './place';

/** A new, empty session in a folder, by default the one in which ctxdeck was started. */
export function startSession(
  environment: Environment,
  { cwd = environment.cwd, name }: { cwd?: string; name?: string } = {},
): SessionRef {
  if (!isFolder(cwd)) throw new UserError(`The folder ${cwd} does not exist.`);
  return createSession(environment.home, { place: placeOf(cwd), name: name && tidyName(name) });
}
