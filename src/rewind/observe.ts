import fs from 'node:fs';
import path from 'node:path';
import { codeOf, ifExists, isExpected } from '../base/errors';
import { inDiskCase } from '../base/letter-case';
import { formatBytes } from '../base/text/format';
import { type FileState, readFileState } from '../store/journal/file-state';
import { realPathOf } from '../workspace/containment';

/** `why` completes the sentence "It was not captured, because…". */
export type Observed<Content = { bytes: Buffer }> =
  FileState<Content> | { kind: 'uncaptured'; why: string; size?: number };

export const uncaptured = (why: string, size?: number): Observed => ({ kind: 'uncaptured', why, size });

/** A file as it is now, without following a link. */
export function observe(file: string, maxBytes: number, stats?: fs.Stats): Observed {
  try {
    const size = (stats ?? ifExists(() => fs.lstatSync(file)))?.size ?? 0;
    if (size > maxBytes) return uncaptured(`it is larger than ${formatBytes(maxBytes)}`, size);
    return readFileState(file) ?? uncaptured('it is not a file');
  } catch (error) {
    if (!isExpected(error) && codeOf(error) !== 'ERR_INVALID_ARG_VALUE') throw error;
    return uncaptured(`it cannot be read (${codeOf(error)})`);
  }
}

/**
 * The path with no link among its folders, and in the disk's own letter case. The file itself may be a link.
 * A rewind knows each file by this path alone, so `a.ts` is gone once it has been renamed to `A.ts`.
 */
export const directPath = (file: string): string =>
  inDiskCase(path.join(realPathOf(path.dirname(file)) ?? path.dirname(file), path.basename(file)));

/** A state in a form that JSON can hold. */
export type Inlined = Observed<{ base64: string }>;

export function inlined(state: Observed): Inlined {
  if (state.kind !== 'file') return state;
  const { bytes, ...rest } = state;
  return { ...rest, base64: bytes.toString('base64') };
}

export function revived(state: Inlined): Observed {
  if (state.kind !== 'file') return state;
  const { base64, ...rest } = state;
  return { ...rest, bytes: Buffer.from(base64, 'base64') };
}
