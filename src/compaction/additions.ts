import path from 'node:path';
import { type Fields, textOf } from '../base/fields';
import { namesIn, readVersioned } from '../base/files';
import { mask } from '../base/text/mask';
import { summaryEditsDir } from '../store/home/checkpoints';
import type { SessionRef } from '../store/home/layout';
import type { Edit } from '../store/journal/commit';
import { fileEdit } from '../store/journal/session-edits';

// A ledger is made afresh from the log each time, so what the user wrote into one is kept beside the log.
const VERSION = 1;

/** Saves the lines of `edited` that are not in `unedited`, for the completion event with this id. */
export function additionsEdits(ref: SessionRef, eventId: string, unedited: string, edited: string): Edit[] {
  const old = new Set(unedited.split('\n').map((line) => line.trim()));
  const added = edited
    .split('\n')
    .filter((line) => !old.has(line.trim()) && !line.includes('<checkpoint_title>'))
    .join('\n');
  const file = path.join(summaryEditsDir(ref), `${eventId}.json`);
  return added ? [fileEdit(file, `${JSON.stringify({ version: VERSION, added })}\n`)] : [];
}

/** By the id of each completion event. It refuses a damaged or newer record, whose lines a summary would lose. */
export function readAdditions(ref: SessionRef): Map<string, string> {
  const dir = summaryEditsDir(ref);
  return new Map(
    namesIn(dir)
      .filter((name) => /^[^.].*\.json$/.test(name))
      .flatMap((name) => {
        const added = textOf(readVersioned<Fields>(path.join(dir, name), VERSION)?.added);
        return added ? [[path.basename(name, '.json'), mask(added)]] : [];
      }),
  );
}
