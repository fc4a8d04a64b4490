import { randomUUID } from 'node:crypto';
import path from 'node:path';
import { writePrivate } from '../../base/files';
import { formatBytes } from '../../base/text/format';
import type { SessionRef } from './layout';
import { filesDir } from './notes';

// An output that is too long for the model is kept among the session's files, and its result begins with a note.

const NOTE = /^The output has .*? All of it is in .*?(output-[0-9a-f]{8}\.txt): use grep/;

/** Saves an output, and gives the note. */
export function saveOutput(ref: SessionRef, text: string): string {
  const file = path.join(filesDir(ref), `output-${randomUUID().slice(0, 8)}.txt`);
  writePrivate(file, text);
  return `The output has ${formatBytes(Buffer.byteLength(text))}. All of it is in ${file}: use grep or view on that.`;
}

/** The name of the file that holds the whole of a result, if there is one. */
export const savedOutputOf = (result: string): string | undefined => NOTE.exec(result)?.[1];
