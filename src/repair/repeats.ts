import { textOf } from '../base/fields';
import { type FindingSink, LEFT_ALONE } from './findings';
import { bytesOf, dataOf, eventOf, type Line } from './line';

/** How many lines away the retry of a torn write is looked for. */
const RETRY_REACH = 8;

/** A person may well say the same thing twice, so two prompts also differ by their time. */
function contentOf(line: Line): string {
  const { type, data, timestamp } = eventOf(line);
  return JSON.stringify([type, data, type === 'user.message' && timestamp]);
}

const isMessage = ({ type }: Line) => type === 'user.message' || type === 'assistant.message';

function isRetried(torn: Line, neighbours: Line[]): boolean {
  const left = bytesOf(torn);
  const { content, messageId } = dataOf(torn);
  const own = neighbours.indexOf(torn);
  return neighbours.some((other, at) => {
    if (other === torn || other.isUnread || other.length <= torn.length) return false;
    // With another message in between, the same words were said again.
    const isBeside = !neighbours.slice(Math.min(at, own) + 1, Math.max(at, own)).some(isMessage);
    if (isBeside && bytesOf(other).includes(left)) return true;
    if (other.type !== torn.type) return false;
    if (torn.type === 'tool.execution_complete') return other.callIds[0] === torn.callIds[0];
    // Something else may have been written onto the torn end. The chunks of a long reply share their id too.
    const whole = dataOf(other);
    const half = textOf(content).slice(0, Math.ceil(textOf(content).length / 2));
    return messageId !== undefined && messageId === whole.messageId && textOf(whole.content).startsWith(half);
  });
}

/** Leaves out each record that the log also has elsewhere. */
export function withoutRepeats(lines: Line[], notes: FindingSink): Line[] {
  const firstWithId = new Map<string, Line>();
  const contentsOfSharedIds = new Map<string, Set<string>>();
  return lines.filter((line, at) => {
    if (line.isTorn) {
      const isKept = !isRetried(line, lines.slice(Math.max(0, at - RETRY_REACH), at + RETRY_REACH));
      const remedy = isKept ? 'Keep what is left of it as a whole record.' : 'Remove it: a whole copy is beside it.';
      notes.faults.push({ at: line, kind: 'torn-record', cause: `This ${line.type} record is cut short.`, remedy });
      if (!isKept) return false;
    }
    if (!line.id || line.isUnread) return true;
    const first = firstWithId.get(line.id);
    if (!first) return firstWithId.set(line.id, line);
    const contents = contentsOfSharedIds.get(line.id) ?? new Set([contentOf(first)]);
    contentsOfSharedIds.set(line.id, contents);
    const isNew = contents.size < contents.add(contentOf(line)).size;
    if (isNew)
      notes.remarks.push({
        at: line,
        kind: 'shared-id',
        cause: 'An earlier event has the same id.',
        remedy: LEFT_ALONE,
      });
    else
      notes.faults.push({
        at: line,
        kind: 'repeated-record',
        cause: `This ${line.type} record is there twice.`,
        remedy: 'Remove the second.',
      });
    return isNew;
  });
}
