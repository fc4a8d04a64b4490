import type { ByteSource } from '../events/record';
import type { FindingSink } from './findings';
import { dataOf, eventOf, type Line, rewrite } from './line';
import { LineReader } from './read-lines';
import { withoutRepeats } from './repeats';

const RECOVERED = new Set([
  'user.message',
  'assistant.message',
  'tool.execution_start',
  'tool.execution_complete',
  'tool.user_requested',
  'session.compaction_start',
  'session.compaction_complete',
]);

const isRewindNotice = (line: Line | undefined) =>
  line?.type === 'session.info' && ['rewind', 'snapshot'].includes(String(dataOf(line).infoType));

/** Each run of a backup's lines that the log lacks, with the ids of the lines around it that the log has. */
function* missingRuns(saved: Line[], present: ReadonlyMap<string, number>) {
  let run: { after?: string; lines: Line[]; before?: string } = { lines: [] };
  for (const line of saved.filter(({ id, isUnread }) => id && !isUnread)) {
    if (present.has(line.id)) {
      yield { ...run, before: line.id };
      run = { after: line.id, lines: [] };
    } else run.lines.push(line);
  }
  yield run;
}

/** Puts back what Copilot dropped when it made this backup, each record after the one that it used to follow. */
export function withRecovered(
  lines: Line[],
  file: string,
  backup: ByteSource,
  createdAt: number,
  notes: FindingSink,
): Line[] {
  const unheard: FindingSink = { faults: [], oversized: [], remarks: [] };
  const saved = withoutRepeats(new LineReader(file, backup, unheard, { createdAt, isLive: false }).read(), unheard);
  const places = new Map(lines.map((line, at) => [line.id, at]));
  const added = new Map<number, Line[]>();
  for (const { after, before, lines: missing } of missingRuns(saved, places)) {
    const at = after ? (places.get(after) as number) : lines[0]?.type === 'session.start' ? 0 : -1;
    // A rewind cuts from a prompt to the end, and what the user took out has to stay out. Copilot drops only damaged lines.
    const wasRewound =
      !before && (isRewindNotice(lines[at + 1]) || (lines.length > 1 && missing.some((line) => !line.rewritten)));
    const cut = wasRewound ? missing.findIndex((line) => line.type === 'user.message') : -1;
    // For the same reason, a sound compaction that is missing was taken back by the user.
    const wasRestored = (line: Line) => line.type.startsWith('session.') && !line.rewritten && lines.length > 1;
    const lost = missing
      .slice(0, cut < 0 ? undefined : cut)
      .filter((line) => RECOVERED.has(line.type) && !wasRestored(line));
    for (const line of lost) {
      rewrite(line, eventOf(line));
      notes.faults.push({
        at: line,
        kind: 'dropped-record',
        cause: `Copilot dropped this ${line.type} record from the log.`,
        remedy: 'Put it back in its place.',
      });
    }
    if (lost.length > 0) added.set(at, [...(added.get(at) ?? []), ...lost]);
  }
  return [...(added.get(-1) ?? []), ...lines.flatMap((line, at) => [line, ...(added.get(at) ?? [])])];
}
