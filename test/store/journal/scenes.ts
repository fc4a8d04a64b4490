import fs from 'node:fs';
import path from 'node:path';
import { renameSession } from '../../../src/sessions/rename';
import { trashSession } from '../../../src/sessions/trash';
import { sessionRef, sessionsDir } from '../../../src/store/home/layout';
import { restoreSession } from '../../../src/store/journal/change';
import { trim } from '../../repair/trim-support';
import { compaction, stateOf } from '../../rewind/support';
import { append, call, turn } from '../../support/events';
import { sandbox } from '../../support/sandbox';

/** Two turns. The second edits one file, creates another and is compacted, and then gets so many more `results`. */
export function scene({ flat = false, padding = 0, results = 0 } = {}) {
  const box = sandbox();
  const edits = [
    call('edit', { path: box.write('a', 'new'), old_str: 'old', new_str: 'new' }),
    call('create', { path: box.write('b', 'made'), file_text: 'made' }),
  ];
  const reads = Array.from({ length: results }, () => call('view', { path: 'a' }, 'A long line.\n'.repeat(40)));
  let ref = box.addSession(
    [...turn('one', 'x'.repeat(padding)), ...turn('two', 'Done.', ...edits), ...compaction(1), ...reads.flat()],
    {
      name: 'first',
    },
  );
  box.write(path.join(ref.dir, 'checkpoints/001-part.md'), 'Edited by the user');
  if (flat) {
    fs.renameSync(ref.log, `${ref.dir}.jsonl`);
    fs.rmSync(ref.dir, { recursive: true });
    ref = sessionRef(box.home, ref.id, true);
  }
  return {
    box,
    ref,
    /** The store and the project, without the journal. */
    state: () => ({ store: stateOf(sessionsDir(box.home)), project: stateOf(box.project) }),
    remove: () => trashSession(ref),
    rename: () => renameSession(ref, 'second'),
    trim: () => trim(box, ref),
    restore: () => restoreSession(box.home, ref.id),
    addTurn: (text = 'later') => append(ref, turn(text)),
  };
}
