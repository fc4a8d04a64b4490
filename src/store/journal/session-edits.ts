import path from 'node:path';
import { UserError } from '../../base/errors';
import { PRIVATE_FILE } from '../../base/files';
import { summarize } from '../catalog/summarize';
import { checkpointIndexFile, checkpointIndexText, readCheckpoints } from '../home/checkpoints';
import { freshWorkspace } from '../home/create';
import { type SessionRef, sessionRef, workspaceFile } from '../home/layout';
import { changeWorkspace, parseWorkspace, type WorkspaceChanges } from '../home/workspace';
import type { Edit } from './commit';
import { ABSENT, type FileState, readFileState } from './file-state';

function stateOf(file: string): FileState {
  const state = readFileState(file);
  if (!state) throw new UserError(`${file} is not a file.`);
  return state;
}

/** Gives a file new content and keeps its mode, or removes it. */
export function fileEdit(file: string, content: string | Buffer | undefined): Extract<Edit, { kind: 'file' }> {
  const before = stateOf(file);
  const mode = before.kind === 'file' ? before.mode : PRIVATE_FILE;
  return {
    kind: 'file',
    path: file,
    before,
    after: content === undefined ? ABSENT : { kind: 'file', bytes: Buffer.from(content), mode },
  };
}

const typed = (text: string | undefined, like: unknown): WorkspaceChanges[string] => {
  if (text === undefined) return null;
  if (typeof like === 'boolean') return text === 'true';
  return typeof like === 'number' ? Number(text) : text;
};

/** Sets keys of `workspace.yaml`. One that is missing or damaged is written afresh from what the log tells. */
export function workspaceEdit(ref: SessionRef, changes: WorkspaceChanges): Edit {
  const file = workspaceFile(ref);
  const state = stateOf(file);
  const bytes = state.kind === 'file' ? state.bytes : undefined;
  const old = bytes && parseWorkspace(bytes);
  const summary = summarize(ref);
  const fresh = {
    ...freshWorkspace(ref.id, summary, summary.createdAt),
    summary_count: old ? 0 : (readCheckpoints(ref)[0]?.number ?? 0),
  };
  const before = Object.fromEntries(Object.entries(changes).map(([key, value]) => [key, typed(old?.[key], value)]));
  return { ...fileEdit(file, changeWorkspace(bytes, changes, fresh)), keys: { before, after: changes } };
}

/** The edits that move a flat session into a folder, as Copilot 1.0.102 needs it, and where it will then be. */
export function unflattenEdits(ref: SessionRef, changes: WorkspaceChanges = {}): { edits: Edit[]; moved: SessionRef } {
  const moved = sessionRef(ref.home, ref.id);
  if (ref.dir === ref.log)
    throw new UserError(`${path.basename(ref.log)} has the id of another session. Fork it instead.`);
  const edits: Edit[] = [
    { kind: 'move', from: ref.log, to: moved.log },
    workspaceEdit(ref, changes),
    fileEdit(checkpointIndexFile(moved), checkpointIndexText([])),
  ];
  return { edits, moved };
}
