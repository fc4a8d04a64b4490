import { hashOf, readBlob } from '../../store/blobs';
import type { CapturedChange, CapturedState } from '../../store/captures';
import { type FileState, isSameState } from '../../store/journal/file-state';
import { ALREADY, type Back, blocked, CHANGED_SINCE, undone } from './step';

function matches(state: FileState, captured: CapturedState): boolean {
  if (captured.kind !== 'file') return captured.kind !== 'uncaptured' && isSameState(state, captured);
  return state.kind === 'file' && state.mode === captured.mode && hashOf(state.bytes) === captured.hash;
}

/** Takes back a change that ctxdeck itself recorded. */
export function capturedBack(home: string, { before, after }: CapturedChange, current: FileState): Back {
  if (matches(current, before)) return ALREADY;
  if (before.kind === 'uncaptured') return blocked(`it was not captured, because ${before.why}`);
  if (after.kind === 'uncaptured') return blocked(`what the agent left was not captured, because ${after.why}`);
  if (!matches(current, after)) return CHANGED_SINCE;
  if (before.kind !== 'file') return undone(before);
  const bytes = readBlob(home, before.hash);
  return bytes ? undone({ kind: 'file', bytes, mode: before.mode }) : blocked('its saved copy is gone or damaged');
}
