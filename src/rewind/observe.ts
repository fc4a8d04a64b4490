import fs from 'node:fs';
import path from 'node:path';
import { codeOf, ifExists, isExpected } from '../runtime/errors';
import { type FileState, readFileState } from '../store/journal/file-state';
import { formatBytes } from '../text/format';
import { realPathOf } from '../workspace/containment';

/** `why` completes the sentence "It was not captured, because…". */
export type Observed = FileState | { kind: 'uncaptured'; why: string };

export const uncaptured = (why: string): Observed => ({ kind: 'uncaptured', why });

/** A file as it is now, without following a link. */
export function observe(file: string, maxBytes: number, stats?: fs.Stats): Observed {
  try {
    if (((stats ?? ifExists(() => fs.lstatSync(file)))?.size ?? 0) > maxBytes)
      return uncaptured(`it is larger than ${formatBytes(maxBytes)}`);
    return readFileState(file) ?? uncaptured('it is not a file');
  } catch (error) {
    if (!isExpected(error) && codeOf(error) !== 'ERR_INVALID_ARG_VALUE') throw error;
    return uncaptured(`it cannot be read (${codeOf(error)})`);
  }
}

/** The path with no link among its folders. The file itself may be one. */
export const placeOf = (file: string): string =>
  path.join(realPathOf(path.dirname(file)) ?? path.dirname(file), path.basename(file));
