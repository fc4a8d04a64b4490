import fs from 'node:fs';
import { stripVTControlCharacters } from 'node:util';
import { isNotText, MOST_TEXT_BYTES, SNIFFED_BYTES, textOfFile } from '../agent/references/content';
import { findMentions, PIPED } from '../agent/references/mentions';
import { atBestEffort, UserError } from '../base/errors';
import { formatBytes } from '../base/text/format';
import { mask } from '../base/text/mask';
import { warn } from './output';

const NOT_SENT = `What was piped in is not sent. To attach it, put @- in the prompt: ctxdeck -p 'Why? @-'`;

/** A pipe or a file is not read, since a loop around this command may be reading it too. */
function tellIfPiped(): void {
  const stats = atBestEffort(() => fs.fstatSync(0));
  if (stats?.isFIFO() || (stats?.isFile() && stats.size > 0)) warn(NOT_SENT);
  // Programs give a socket to whatever they start, so only text on it counts.
  else if (stats?.isSocket())
    process.stdin
      .once('data', () => warn(NOT_SENT))
      .on('error', () => {})
      .unref();
}

/** Standard input, if the prompt asks for it with `@-`. */
export async function readPiped(prompt: string): Promise<string | undefined> {
  if (!findMentions(prompt).some(({ readings }) => readings.some(({ name }) => name === PIPED)))
    return void tellIfPiped();
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin.isTTY ? [] : process.stdin) {
    chunks.push(chunk);
    if ((size += chunk.length) > MOST_TEXT_BYTES)
      throw new UserError(
        `What was piped in is over the limit of ${formatBytes(MOST_TEXT_BYTES)}. Try it through tail.`,
      );
  }
  const bytes = Buffer.concat(chunks);
  if (size === 0)
    throw new UserError('The prompt has @-, and nothing was piped in. For error output, add 2>&1 before the pipe.');
  if (isNotText(bytes.subarray(0, SNIFFED_BYTES)))
    throw new UserError('What was piped in is not text. Attach an image by its path.');
  return mask(stripVTControlCharacters(textOfFile(bytes)));
}
