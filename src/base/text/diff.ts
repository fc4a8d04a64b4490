import { structuredPatch } from 'diff';
import { decodeText } from './decode';

const DIFF_TIMEOUT_MS = 1000;

export const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, 8000).includes(0);

/** For versions that differ too much to compare in time. It is longer than need be, and leaves nothing out. */
function wholeFileDiff(before: string, after: string): string[] {
  const marked = (mark: string, text: string) =>
    text
      ? text
          .replace(/\n$/, '')
          .split('\n')
          .map((line) => mark + line)
      : [];
  const [removed, added] = [marked('-', before), marked('+', after)];
  return [`@@ -1,${removed.length} +1,${added.length} @@`].concat(removed, added);
}

/** Hunk headers and marked lines. A line that starts with `\` is a remark. */
export function diffTexts(before: string, after: string): string[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: DIFF_TIMEOUT_MS });
  if (!patch) return wholeFileDiff(before, after);
  return patch.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
}

export const diffBytes = (before: Uint8Array, after: Uint8Array): string[] =>
  isBinary(before) || isBinary(after) ? ['\\ Binary file'] : diffTexts(decodeText(before), decodeText(after));
