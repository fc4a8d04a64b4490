import fs from 'node:fs';
import path from 'node:path';
import { namesIn, readText } from '../base/files';
import { captureFile } from '../store/captures/records';
import { summarize } from '../store/catalog/summarize';
import { bytesToAppend } from '../store/home/append';
import {
  type Checkpoint,
  checkpointIndexFile,
  checkpointIndexText,
  checkpointsDir,
  parseCheckpointIndex,
  readCheckpoints,
} from '../store/home/checkpoints';
import { placeKeys } from '../store/home/create';
import type { SessionRef } from '../store/home/layout';
import type { Log } from '../store/home/log';
import { filesDir } from '../store/home/notes';
import { snapshotsWithout } from '../store/home/snapshots';
import type { Edit } from '../store/journal/commit';
import { fileEdit, workspaceEdit } from '../store/journal/session-edits';
import type { CutTurn } from './cut';
import type { Cut } from './plan';

/** The checkpoints whose compaction completed after the cut, and the highest number of those that stay. */
export function checkpointsAfter(
  ref: SessionRef,
  at: number,
  turns: readonly CutTurn[],
): { going: Checkpoint[]; highestKept: number } {
  const all = turns.some(({ compactions }) => compactions > 0) ? readCheckpoints(ref) : [];
  const goes = ({ endOffset = 0 }: Checkpoint) => endOffset > at;
  return { going: all.filter(goes).reverse(), highestKept: all.find((checkpoint) => !goes(checkpoint))?.number ?? 0 };
}

function checkpointEdits(ref: SessionRef, going: readonly Checkpoint[]): Edit[] {
  if (going.length === 0) return [];
  const numbers = new Set(going.map(({ number }) => number));
  const rows = parseCheckpointIndex(readText(checkpointIndexFile(ref)) ?? '');
  const kept = rows.filter(({ number }) => !numbers.has(number));
  // Names come from the folder, never from the index, which could point anywhere.
  const files = namesIn(checkpointsDir(ref)).filter((name) => numbers.has(Number(/^(\d+)-.*\.md$/.exec(name)?.[1])));
  return [
    ...(kept.length < rows.length ? [fileEdit(checkpointIndexFile(ref), checkpointIndexText(kept))] : []),
    ...files.map((name) => fileEdit(path.join(checkpointsDir(ref), name), undefined)),
  ];
}

function sideEdits(ref: SessionRef, { at, turn, earlierPlace }: Cut, turns: readonly CutTurn[]): Edit[] {
  const { going, highestKept } = checkpointsAfter(ref, at, turns);
  const keys = {
    ...(going.length > 0 && { summary_count: highestKept }),
    // A name that the user did not give is the first prompt's text.
    ...(turn === 1 && !summarize(ref).isNamed && { name: null, summary: null }),
    ...(earlierPlace && placeKeys(earlierPlace)),
  };
  const eventIds = new Set(turns.map(({ eventId }) => eventId));
  const intoJournal = (from: string): Edit => ({ kind: 'move', from });
  return [
    ...checkpointEdits(ref, going),
    ...(Object.keys(keys).length > 0 ? [workspaceEdit(ref, keys)] : []),
    ...snapshotsWithout(ref, eventIds).flatMap(({ file, text, unused }) => [
      fileEdit(file, text),
      ...unused.map(intoJournal),
    ]),
    ...[
      ...Array.from(eventIds, (eventId) => captureFile(ref, eventId)),
      ...new Set(turns.flatMap(({ outputs }) => outputs.map((name) => path.join(filesDir(ref), name)))),
    ]
      .filter((file) => fs.existsSync(file))
      .map(intoJournal),
  ];
}

/** Cuts the log as Copilot does, and takes the removed turns out of all that lies beside it. */
export function conversationEdits(
  ref: SessionRef,
  log: Log,
  cut: Cut,
  turns: readonly CutTurn[],
  message: string,
): Edit[] {
  const { at } = cut;
  // Copilot refuses a log that does not begin with its start record, so a notice must not become the first.
  const bytes =
    at === 0
      ? Buffer.alloc(0)
      : bytesToAppend(log, [{ type: 'session.info', data: { infoType: 'rewind', message } }], at);
  return [
    ...(ref.flat ? [] : sideEdits(ref, cut, turns)),
    { kind: 'tail', path: ref.log, size: log.size, at, bytes, onNewTurns: 'fork' },
  ];
}
