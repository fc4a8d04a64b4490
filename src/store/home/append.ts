import fs from 'node:fs';
import { UserError } from '../../base/errors';
import { PRIVATE_FILE } from '../../base/files';
import { encodeEvents, type NewEvent } from '../../events/encode';
import { assertSoleWriter } from './hold';
import type { SessionRef } from './layout';
import { entriesBefore, type Log, withLog } from './log';

function lastEventId(log: Log, before: number): string | null {
  for (const { id } of entriesBefore(log, before)) if (id) return id;
  return null;
}

export function assertUtf8(ref: SessionRef, log: Log): void {
  if (log.isTranscoded)
    throw new UserError(`The log of ${ref.id} is not UTF-8. Run \`ctxdeck doctor ${ref.id} --fix\` first.`);
}

/** The bytes that put these events at offset `at`: on a line of their own, and chained to the event before. */
export function bytesToAppend(log: Log, drafts: readonly NewEvent[], at = log.size): Buffer {
  const endsLine = at === 0 || log.read(at - 1, 1)[0] === 10;
  return Buffer.from((endsLine ? '' : '\n') + encodeEvents(drafts, lastEventId(log, at)));
}

/** Appends in one write. A write that fails part-way is cut off again, since Copilot 1.0.40 refuses half a line. */
export function appendBytes(file: string, bytes: Buffer, { flush = false } = {}): void {
  const fd = fs.openSync(file, 'a', PRIVATE_FILE);
  const { size } = fs.fstatSync(fd);
  try {
    fs.writeFileSync(fd, bytes);
    if (flush) fs.fdatasyncSync(fd);
  } catch (error) {
    fs.truncateSync(file, size);
    throw error;
  } finally {
    fs.closeSync(fd);
  }
}

/** Adds events to a session that this process holds, and returns where they start. Adding removes nothing, so it is not journalled. */
export function appendEvents(ref: SessionRef, drafts: readonly NewEvent[]): number {
  assertSoleWriter(ref);
  return withLog(ref.log, (log) => {
    assertUtf8(ref, log);
    appendBytes(ref.log, bytesToAppend(log, drafts));
    return log.size;
  });
}
