import { fieldsOf, textOf } from '../../base/fields';
import { fileOperationOf } from '../../events/calls';
import { ABSENT, type FileState } from '../../store/journal/file-state';
import type { CallEdit } from '../cut';
import { asBytes, isBefore, isWhole, parseHunks, reverseHunks } from './hunks';
import { ALREADY, blocked, CHANGED_SINCE, DEFAULT_MODE, type RevertResult, undone } from './step';

const NOT_LOGGED = blocked('there is no copy of it, and the log does not hold all that the edit removed');

const textIn = (state: FileState) => (state.kind === 'file' ? state.bytes.toString('latin1') : undefined);
const fileOf = (text: string, like: FileState): FileState => ({
  kind: 'file',
  bytes: Buffer.from(text, 'latin1'),
  mode: like.kind === 'file' ? like.mode : DEFAULT_MODE,
});

/** A log holds text, so bytes that were not UTF-8 did not survive in it. */
const isLossy = (diff: readonly string[]) => diff.some((line) => line[0] === '-' && /[\0\ufffd]/.test(line));

function createBack({ call, diff }: CallEdit, current: FileState): RevertResult {
  if (current.kind === 'absent') return ALREADY;
  const lines = diff.flatMap((line) => (line[0] === '+' ? line.slice(1) : [])).join('\n');
  const isExact = call && fileOperationOf(call) === 'create';
  const written = isExact ? [textOf(fieldsOf(call.args).file_text)] : [lines, `${lines}\n`];
  return written.map(asBytes).includes(textIn(current) as string) ? undone(ABSENT) : CHANGED_SINCE;
}

function deleteBack({ diff }: CallEdit, current: FileState): RevertResult {
  const [hunk, ...more] = parseHunks(diff);
  const { count, lines = [] } = hunk?.before ?? {};
  // Copilot counts the empty text after the last line feed as a line, and `editsOf` has dropped that.
  const missing = (count ?? Number.NaN) - lines.length;
  if (more.length > 0 || (missing !== 0 && missing !== 1) || isLossy(diff)) return NOT_LOGGED;
  const text = lines.map((line) => line.text).join('\n') + '\n'.repeat(missing);
  if (current.kind === 'absent') return undone(fileOf(text, current));
  return textIn(current) === text ? ALREADY : CHANGED_SINCE;
}

function replacementBack(text: string, before: string, after: string, current: FileState): RevertResult {
  const [old, written] = [before, after].map((part) =>
    asBytes(text.includes('\r\n') && !text.includes(asBytes(after)) ? part.replace(/\r?\n/g, '\r\n') : part),
  ) as [string, string];
  if (!written) return blocked('there is no copy of it, and the log does not say where the removed text was');
  const parts = text.split(written);
  if (text.includes(old) && (parts.length === 1 || old.includes(written))) return ALREADY;
  if (parts.length > 2) return blocked('there is no copy of it, and the edit fits more than one place');
  return parts.length === 2 ? undone(fileOf(parts.join(old), current)) : CHANGED_SINCE;
}

function editBack({ call, diff }: CallEdit, current: FileState): RevertResult {
  const text = textIn(current);
  if (text === undefined) return CHANGED_SINCE;
  const hunks = parseHunks(diff);
  const args = fieldsOf(call?.args);
  const isUsable = hunks.length > 0 && isWhole(hunks) && !isLossy(diff);
  if (call && fileOperationOf(call) === 'edit' && (!isUsable || hunks[0]?.after.start === undefined))
    return replacementBack(text, textOf(args.old_str), textOf(args.new_str), current);
  if (!isUsable) return NOT_LOGGED;
  const before = reverseHunks(text, hunks);
  if (before !== undefined) return undone(fileOf(before, current));
  return isBefore(text, hunks) ? ALREADY : CHANGED_SINCE;
}

/** Takes back an edit from what the log says of it. */
export function loggedBack(edit: CallEdit, current: FileState): RevertResult {
  if (edit.kind === 'edit') return editBack(edit, current);
  return edit.kind === 'create' ? createBack(edit, current) : deleteBack(edit, current);
}

/**
 * The two halves of a move, whose old file can only be made from the new one. `movedTo` gives the new file as it was
 * just after the move.
 */
export function moveBacks(
  edit: CallEdit,
  movedTo: () => FileState,
): Record<'from' | 'to', (current: FileState) => RevertResult> {
  const original = (moved: FileState) =>
    moved.kind === 'file' && parseHunks(edit.diff).length === 0 ? undone(moved) : editBack(edit, moved);
  return {
    to(current) {
      if (current.kind === 'absent') return ALREADY;
      return original(current).kind === 'undone' ? undone(ABSENT) : CHANGED_SINCE;
    },
    from(current) {
      const moved = movedTo();
      if (current.kind !== 'absent') return moved.kind === 'absent' ? ALREADY : CHANGED_SINCE;
      const back = original(moved);
      return back.kind === 'undone' ? back : blocked('it was moved, and the file that it became has changed since');
    },
  };
}
