import { saveOutput } from '../../store/home/outputs';
import type { ToolContext } from './tool';

const NOTE_BYTES = 400;
const MAX_PREVIEW_BYTES = 6000;

const BYTES_PER_TOKEN = 4;
const RESULT_SHARE = 0.1;
/** Results that overfill the window would be compacted before the model had seen them. */
const REPLY_SHARE = 0.4;
const MIN_RESULT_BYTES = 1500;
const MAX_RESULT_BYTES = 30_000;

/** How much of each result goes to the model, when one reply has made this many calls. */
export function outputBytesOf(limit: number | undefined, calls: number): number {
  const share = Math.min(RESULT_SHARE, REPLY_SHARE / calls);
  const bytes = Math.floor((limit ?? Number.POSITIVE_INFINITY) * share * BYTES_PER_TOKEN);
  return Math.max(MIN_RESULT_BYTES, Math.min(MAX_RESULT_BYTES, bytes));
}

/** A cut in the middle of a character leaves none of it. */
export const startOf = (text: string, bytes: number): string =>
  Buffer.from(text.slice(0, bytes))
    .toString('utf8', 0, bytes)
    .replace(/\ufffd$/, '');

const endOf = (text: string, bytes: number) =>
  Buffer.from(text.slice(-bytes))
    .subarray(-bytes)
    .toString()
    .replace(/^\ufffd+/, '');

/** The text itself if it is small. Otherwise it goes to the session's `files/`, and this is its start and its end. */
export function fitOutput(text: string, { ref, outputBytes }: ToolContext): string {
  if (Buffer.byteLength(text) <= outputBytes) return text;
  const half = Math.min(MAX_PREVIEW_BYTES, outputBytes - NOTE_BYTES) >> 1;
  return `${saveOutput(ref, text)} Its start and end:\n${startOf(text, half)}\n[…]\n${endOf(text, half)}`;
}
