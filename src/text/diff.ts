import { structuredPatch } from 'diff';
import { decodeText } from './decode';

const DIFF_TIMEOUT_MS = 1000;

export const isBinary = (bytes: Uint8Array): boolean => bytes.subarray(0, 8000).includes(0);

/** Hunk headers and marked lines. A line that starts with `\` is a remark. */
export function diffTexts(before: string, after: string): string[] {
  const patch = structuredPatch('', '', before, after, '', '', { context: 3, timeout: DIFF_TIMEOUT_MS });
  if (!patch) return ['\\ The two versions differ too much to compare'];
  return patch.hunks.flatMap((hunk) => [
    `@@ -${hunk.oldStart},${hunk.oldLines} +${hunk.newStart},${hunk.newLines} @@`,
    ...hunk.lines,
  ]);
}

export const diffBytes = (before: Uint8Array, after: Uint8Array): string[] =>
  isBinary(before) || isBinary(after) ? ['\\ Binary file'] : diffTexts(decodeText(before), decodeText(after));
