/** A failure that the user can act on. Its message is shown as it is, with no stack. */
export class UserError extends Error {
  override name = 'UserError';
}

export class Cancelled extends UserError {
  override message = 'Cancelled.';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

export const codeOf = (error: unknown): string | undefined => (error as NodeJS.ErrnoException | undefined)?.code;

/** Runs `read`, and gives undefined if the path that it needs does not exist. */
export function ifExists<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (codeOf(error) === 'ENOENT' || codeOf(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Gives undefined whatever goes wrong. For what may be done without. */
export function atBestEffort<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

const SYSTEM_CAUSES: Record<string, string> = {
  ENOSPC: 'The disk is full',
  EDQUOT: 'The disk quota is used up',
  EROFS: 'The disk is read-only',
  EACCES: "Permission was denied: the place is read-only, or someone else's",
  EPERM: 'Permission was denied',
};

/** Whether the cause lies outside ctxdeck, so that a stack would not help. */
export const isExpected = (error: unknown): boolean =>
  error instanceof UserError || /^E[A-Z]+$/.test(codeOf(error) ?? '');

export function explain(error: unknown): string {
  const cause = SYSTEM_CAUSES[codeOf(error) ?? ''];
  return cause ? `${cause} (${messageOf(error)}).` : messageOf(error);
}
