import fs from 'node:fs';
import path from 'node:path';
import { fieldsOf, parseJson, textOf } from '../events/fields';
import { ifExists } from '../runtime/errors';
import { summaryEditsDir } from '../store/checkpoints';
import { fileEdit } from '../store/edits';
import { readText } from '../store/files';
import type { Edit } from '../store/journal/commit';
import type { SessionRef } from '../store/layout';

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

export function readAdditions(ref: SessionRef): Map<string, string> {
  const dir = summaryEditsDir(ref);
  return new Map(
    (ifExists(() => fs.readdirSync(dir)) ?? []).flatMap((name) => {
      const { version, added } = fieldsOf(parseJson(readText(path.join(dir, name)) ?? ''));
      return version === VERSION && textOf(added) ? [[path.basename(name, '.json'), textOf(added)]] : [];
    }),
  );
}
