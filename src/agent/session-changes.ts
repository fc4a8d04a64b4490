import { UserError } from '../base/errors';
import { oneLine } from '../base/text/inert';
import { appendEvents } from '../store/home/append';
import { placeKeys } from '../store/home/create';
import { assertSoleWriter } from '../store/home/hold';
import { locateSession, type SessionRef, workspaceFile } from '../store/home/layout';
import { readWorkspace, type WorkspaceChanges } from '../store/home/workspace';
import { changeSession } from '../store/journal/change';
import { commit } from '../store/journal/commit';
import { swapFileState } from '../store/journal/file-state';
import { unflattenEdits, workspaceEdit } from '../store/journal/session-edits';
import { placeOf } from '../workspace/place';

/** For before a question, so that the user is not asked about a turn that cannot run. */
export function assertWritable(ref: SessionRef): void {
  if (!locateSession(ref.home, ref.id)) throw new UserError(`Session ${ref.id} no longer exists.`);
  assertSoleWriter(ref);
}

/** Runs `work` under the session's lock, once the session has a folder, which a plan, notes and Copilot all need. */
export const changeInFolder = <T>(session: SessionRef, work: (ref: SessionRef) => T): Promise<T> =>
  changeSession(session, (ref) => {
    if (!ref.flat) return work(ref);
    const { edits, moved } = unflattenEdits(ref);
    commit(ref, 'repair', 'moved into a folder', edits);
    return work(moved);
  });

/** Writes keys that only repeat what the log says. They are not journalled, so that `restore` still takes back the user's last change. */
function mirror(ref: SessionRef, changes: WorkspaceChanges): void {
  const edit = workspaceEdit(ref, changes);
  if (edit.kind === 'file') swapFileState(edit.path, edit.before, edit.after);
}

/** Copilot's picker and its `--continue` go by these keys. Call it inside `changeSession`. */
export function markUsed(ref: SessionRef, firstPrompt: string | undefined): void {
  const name =
    firstPrompt && !readWorkspace(workspaceFile(ref))?.name ? { name: oneLine(firstPrompt, 200) } : undefined;
  mirror(ref, { ...name, updated_at: new Date().toISOString() });
}

/** Call it inside `changeSession`. */
export function moveSession(ref: SessionRef, cwd: string): void {
  const place = placeOf(cwd);
  appendEvents(ref, [{ type: 'session.context_changed', data: { ...place } }]);
  mirror(ref, placeKeys(place));
}
