import { UserError } from '../base/errors';
import { oneLine } from '../base/text/inert';
import type { CacheFolders } from '../store/cache';
import type { SessionRef } from '../store/home/layout';

const MAX_NAME_LENGTH = 200;

export function tidyName(given: string): string {
  const name = oneLine(given, MAX_NAME_LENGTH + 1);
  if (name.length > MAX_NAME_LENGTH) throw new UserError(`A name can have up to ${MAX_NAME_LENGTH} characters.`);
  return name;
}

/** The name that a rename would give: the one asked for, or else a title of the work. */
export async function chooseName(folders: CacheFolders, ref: SessionRef, given: string): Promise<string> {
  const name = tidyName(given) || (await (await import('./title')).titleOfSession(folders, ref));
  if (!name) throw new UserError('This session has no prompt to make a name from. Give a name.');
  return name;
}
