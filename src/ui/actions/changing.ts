import type { SessionRef } from '../../store/home/layout';
import type { App } from '../app';

/**
 * Runs an operation that changes sessions: closes them in their engines first, and shows the result afterwards.
 * Such an operation is short and cannot be cancelled, since the journal makes it whole or nothing.
 */
export async function changing<T>(
  app: App,
  refs: readonly Pick<SessionRef, 'id'>[],
  operation: () => Promise<T>,
): Promise<T> {
  const ids = refs.map((ref) => ref.id);
  for (const id of ids) await app.prompting.release(id);
  app.changing = ids;
  try {
    return await operation();
  } finally {
    await app.picker.refresh(ids);
    app.changing = [];
    app.session?.check(true);
  }
}

/** Says what was done, and puts it in reach of `u`. */
export function recordChange(app: App, ids: string[], text: string): void {
  if (ids.length > 0) app.changes.push(ids);
  app.say(ids.length > 0 ? `${text} ${app.focus === 'prompt' ? '/restore' : 'u'} takes it back.` : text);
}

/** The last change to this session was taken back in some other way than by `u`. */
export function forgetChange({ changes }: App, id: string): void {
  const at = changes.findLastIndex((ids) => ids.includes(id));
  const rest = changes[at]?.filter((other) => other !== id);
  if (rest) changes.splice(at, 1, ...(rest.length > 0 ? [rest] : []));
}
