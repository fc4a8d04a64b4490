import { boundaryBefore, decodeRecords } from '../../../events/decode';
import { type NewEvent, sessionStart } from '../../../events/encode';
import { assertUtf8 } from '../../../store/home/append';
import type { SessionRef } from '../../../store/home/layout';
import { withLog } from '../../../store/home/log';
import { commit } from '../../../store/journal/commit';
import { placeOf } from '../../../workspace/place';
import type { ToolContext } from '../../tools/tool';
import type { ContextWindow } from './window';

/** Copilot 1.0.40 refuses a log with half a line in it. The bytes go to the journal, so `restore` brings them back. */
export function cutUnfinishedLine(ref: SessionRef): boolean {
  const { size, last } = withLog(ref.log, (log) => {
    assertUtf8(ref, log);
    return { size: log.size, last: [...decodeRecords(log, boundaryBefore(log, log.size))].at(-1) };
  });
  if (!last || last.event || last.damage !== 'unfinished') return false;
  commit(ref, 'repair', 'removed a half-written last line', [
    { kind: 'tail', path: ref.log, size, at: last.offset, bytes: Buffer.alloc(0), onNewTurns: 'fork' },
  ]);
  return true;
}

/** Readies a log for more turns, and gives the events that open the run. Call it inside `changeSession`. */
export function openLog({ ref, cwd }: ToolContext, window: ContextWindow): { drafts: NewEvent[]; wasMended: boolean } {
  const wasMended = cutUnfinishedLine(ref);
  const eventCount = window.index.facts.events;
  const context = { ...placeOf(cwd) };
  if (eventCount === 0) return { wasMended, drafts: [sessionStart(ref.id, context)] };
  const resume = { type: 'session.resume', data: { resumeTime: new Date().toISOString(), eventCount, context } };
  return { wasMended, drafts: window.context.items.length > 0 ? [resume] : [] };
}
