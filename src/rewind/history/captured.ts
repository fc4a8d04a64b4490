import { hashOf } from '../../store/captures/blobs';
import type { CapturedChange, CapturedState } from '../../store/captures/records';
import { type FileState, isSameState } from '../../store/journal/file-state';
import { ALREADY, blocked, CHANGED_SINCE, type Effect, type RevertResult, undone } from './step';

function matches(state: FileState, captured: CapturedState): boolean {
  if (captured.kind !== 'file') return captured.kind !== 'uncaptured' && isSameState(state, captured);
  return state.kind === 'file' && state.mode === captured.mode && hashOf(state.bytes) === captured.hash;
}

export interface CapturedContext {
  contentOf(hash: string): Buffer | undefined;
  /** Whether the file is as git has put it back since, which is as good as how the agent left it. */
  isCheckedOut?(current: FileState): boolean;
}

/** Takes back a change that ctxdeck itself recorded. */
export function capturedBack(
  { before, after }: CapturedChange,
  current: FileState,
  context: CapturedContext,
): RevertResult {
  if (matches(current, before)) return ALREADY;
  if (before.kind === 'uncaptured') return blocked(`it was not captured, because ${before.why}`);
  if (after.kind === 'uncaptured') return blocked(`what the agent left was not captured, because ${after.why}`);
  if (!matches(current, after) && !context.isCheckedOut?.(current)) return CHANGED_SINCE;
  const saved = savedState(before, context.contentOf);
  return saved ? undone(saved) : blocked('its saved copy is gone or damaged');
}

export function savedState(state: CapturedState, contentOf: CapturedContext['contentOf']): FileState | undefined {
  if (state.kind !== 'file') return state.kind === 'uncaptured' ? undefined : state;
  const bytes = contentOf(state.hash);
  return bytes && { kind: 'file', bytes, mode: state.mode, owner: state.owner };
}

const keyOf = (state: CapturedState) =>
  state.kind === 'file' ? state.hash : state.kind === 'link' ? `link ${state.target}` : undefined;

const sizeOf = (state: CapturedState) => ('size' in state ? state.size : undefined) ?? Number.NaN;

export const effectOf = ({ before, after, isBroughtIn, copiedFrom }: CapturedChange): Effect => ({
  beforeKey: keyOf(before),
  afterKey: keyOf(after),
  isCreation: before.kind === 'absent',
  isRemoval: after.kind === 'absent' || sizeOf(after) < sizeOf(before) / 2,
  isBroughtIn,
  copiedFrom,
});
