import type { SessionRef } from '../store/home/layout';
import { workspaceFile } from '../store/home/layout';
import { readWorkspace } from '../store/home/workspace';
import { changeSession } from '../store/journal/change';
import { commit } from '../store/journal/commit';
import type { JournalEntry } from '../store/journal/entries';
import { unflattenEdits, workspaceEdit } from '../store/journal/session-edits';

export const renameSession = (session: SessionRef, name: string): Promise<JournalEntry> =>
  changeSession(session, (ref) => {
    // 1.0.40 keeps a copy of the name in `summary`.
    const changes = {
      name,
      user_named: true,
      ...(readWorkspace(workspaceFile(ref))?.summary ? { summary: name } : {}),
    };
    return commit(
      ref,
      'rename',
      `renamed to "${name}"`,
      ref.flat ? unflattenEdits(ref, changes).edits : [workspaceEdit(ref, changes)],
    );
  });
