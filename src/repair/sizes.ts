/** Doctor's rules about size. Those for the window only point: what they find is cleared by a trim. */
import { formatBytes, formatTokens } from '../base/text/format';
import type { SessionSummary } from '../store/catalog/summary';
import { LOG_FILE, shortId } from '../store/home/layout';
import { replacedUpTo } from '../store/home/light-copy';
import type { Log } from '../store/home/log';
import { foldOf } from '../store/index/sparse-fold';
import type { Finding, FindingSink } from './findings';
import { bytesOf, type Line } from './line';
import { findWedges, MAX_REQUEST_BYTES, USUAL_LIMIT } from './trim/wedges';

const HUGE_LOG_BYTES = 100_000_000;

/** A line that is too long to read cannot be trimmed. With `remove` it is taken out. */
export function withoutUnreadable(lines: Line[], notes: FindingSink, remove: boolean): Line[] {
  for (const line of lines.filter(({ isUnread }) => isUnread)) {
    const cause = `A line of ${formatBytes(line.length)} is too large to send.`;
    notes.oversized.push({ at: line, kind: 'oversized', bytes: line.length, cause, remedy: 'Take it out.' });
  }
  return remove ? lines.filter(({ isUnread }) => !isUnread) : lines;
}

/** Most logs need no second reading to tell. A token is at least a byte. */
const mayBeWedged = (log: Log, lines: readonly Line[], limit: number) =>
  log.size > MAX_REQUEST_BYTES ||
  lines.some(
    (line) =>
      line.length >= limit ||
      line.type === 'session.error' ||
      (line.type === 'user.message' && bytesOf(line).includes('"displayName"')),
  );

export function noteWedges(log: Log, lines: readonly Line[], summary: SessionSummary, notes: FindingSink): void {
  if (!mayBeWedged(log, lines, summary.loggedLimit?.tokens ?? USUAL_LIMIT)) return;
  const { context } = foldOf(log.entries());
  for (const { offset, ...wedge } of findWedges(context, log, context.limit?.tokens).wedges)
    notes.oversized.push({ at: { file: LOG_FILE, offset }, ...wedge });
}

/** What no repair changes, but another command would. */
export function sizeRemarks(log: Log, { id, tokens = 0, loggedLimit }: SessionSummary): Finding[] {
  const remarks: Finding[] = [];
  if (loggedLimit && tokens > loggedLimit.tokens)
    remarks.push({
      kind: 'over-limit',
      file: LOG_FILE,
      cause: `The window holds ~${formatTokens(tokens)} tokens, and the limit is ${formatTokens(loggedLimit.tokens)}.`,
      remedy: `\`ctxdeck trim ${shortId(id)}\` or \`ctxdeck compact ${shortId(id)}\` makes room.`,
    });
  if (log.size > HUGE_LOG_BYTES) {
    const isCompacted = (replacedUpTo(log) ?? 0) > log.size / 2;
    remarks.push({
      kind: 'huge-log',
      file: LOG_FILE,
      cause: `The log is ${formatBytes(log.size)}, and Copilot reads all of it at each resume.`,
      remedy: `${isCompacted ? '' : 'After a compaction, '}\`ctxdeck fork ${shortId(id)} --light\` makes a small copy that sends the same request.`,
    });
  }
  return remarks;
}
