import { LEFT_ALONE, type Notes } from './findings';
import { bytesOf, dataOf, eventOf, type Line } from './line';

/** How many lines away the retry of a torn write is looked for. */
const RETRY_REACH = 8;

const contentOf = (line: Line) => JSON.stringify([line.type, eventOf(line).data]);

function isRetried(torn: Line, neighbours: Line[]): boolean {
  const start = bytesOf(torn);
  const { content } = dataOf(torn);
  return neighbours.some((other) => {
    if (other === torn || other.type !== torn.type || other.isUnread || other.length <= torn.length) return false;
    if (other.source.read(other.offset, start.length).equals(start)) return true;
    // Something else may have been written onto the torn end, and then only the ids agree.
    const { messageId } = dataOf(other);
    return torn.type === 'tool.execution_complete'
      ? other.callIds[0] === torn.callIds[0]
      : content !== undefined && messageId !== undefined && messageId === dataOf(torn).messageId;
  });
}

/** Leaves out each record that the log also has elsewhere. */
export function withoutRepeats(lines: Line[], notes: Notes): Line[] {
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
