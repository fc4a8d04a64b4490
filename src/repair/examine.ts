import fs from 'node:fs';
import path from 'node:path';
import { UserError } from '../base/errors';
import { plural } from '../base/text/format';
import { summarize } from '../store/catalog/summarize';
import type { SessionSummary } from '../store/catalog/summary';
import { LOG_FILE, locateSession, type SessionRef, shortId, workspaceFile } from '../store/home/layout';
import { holdersOf, locksOf } from '../store/home/locks';
import { recoveryBackups } from '../store/home/recovery-backups';
import { statQuietly } from '../store/home/stamp';
import { readWorkspaceBytes } from '../store/home/workspace';
import { commit, type Edit } from '../store/journal/commit';
import { entriesOf, isInterrupted, type JournalEntry } from '../store/journal/entries';
import { fileEdit, unflattenEdits } from '../store/journal/session-edits';
import { examineLog } from './examine-log';
import { examineWorkspace } from './examine-workspace';
import { type Diagnosis, effectOf, type Finding } from './findings';

export interface RepairOptions {
  removeOversized?: boolean;
  /** Give a log to a folder that never had a prompt. Copilot leaves one at each start, so this is not for a whole store. */
  includeUnused?: boolean;
}

const interruptions = (ref: SessionRef): Finding[] =>
  entriesOf(ref.home, ref.id)
    .filter(isInterrupted)
    .map((entry) => ({
      kind: 'interrupted',
      file: entry.dir,
      cause: `ctxdeck was stopped in the middle of ${entry.state === 'restoring' ? 'restoring' : 'a change'}: ${entry.action} (${entry.label}).`,
      remedy: `Put the session back as it was before that ${entry.action}.`,
    }));

const withEffect = <F extends Finding>(finding: F): F => ({ ...finding, effect: effectOf(finding) });

/** Copilot names a session at its first prompt. */
const isUnused = (ref: SessionRef, summary: SessionSummary) =>
  !fs.existsSync(ref.log) && summary.name === shortId(ref.id) && recoveryBackups(ref).length === 0;

function examine(
  ref: SessionRef,
  options: RepairOptions,
  withEdit: boolean,
): { diagnosis: Diagnosis; edits: (() => Edit[])[] } {
  if (statQuietly(ref.log)?.isFile() === false) throw new UserError(`${ref.log} is not a file.`);
  const summary = summarize(ref);
  const locks = locksOf(ref);
  const inUseBy = holdersOf(ref).find((pid) => pid !== process.pid);
  const isSkipped = isUnused(ref, summary) && (!options.includeUnused || inUseBy !== undefined);
  const {
    edit,
    faults = [],
    oversized = [],
    remarks = [],
  } = isSkipped ? {} : examineLog(ref, summary, inUseBy !== undefined, { ...options, withEdit });
  const edits: (() => Edit[])[] = edit ? [() => [edit]] : [];

  const yaml = ref.flat ? undefined : readWorkspaceBytes(workspaceFile(ref));
  const workspace = yaml && examineWorkspace(ref, yaml, summary);
  if (workspace) {
    faults.push(...workspace.faults);
    edits.push(() => [fileEdit(workspaceFile(ref), workspace.mended)]);
  }
  for (const { pid, file } of locks.filter((lock) => !lock.isLive)) {
    faults.push({
      kind: 'dead-lock',
      file: path.basename(file),
      cause: `Process ${pid}, which locked the session, has ended.`,
      remedy: 'Remove the lock.',
    });
    edits.push(() =>
      [file, file.replace(/lock$/, 'hold')]
        .filter((each) => fs.existsSync(each))
        .map((each) => fileEdit(each, undefined)),
    );
  }
  if (ref.flat) {
    const file = path.basename(ref.log);
    const cause = 'The session is a flat file, which Copilot 1.0.102 refuses.';
    if (ref.dir === ref.log)
      remarks.push({ kind: 'flat', file, cause, remedy: 'Another session has its id. Fork it instead.' });
    else {
      faults.push({ kind: 'flat', file, cause, remedy: 'Move it into a folder of its own.' });
      edits.push(() => unflattenEdits(ref).edits);
    }
    for (const finding of [...faults, ...oversized, ...remarks]) if (finding.file === LOG_FILE) finding.file = file;
  }
  return {
    diagnosis: {
      id: ref.id,
      name: summary.name,
      faults: [...interruptions(ref), ...faults].map(withEffect),
      oversized: oversized.map(withEffect),
      remarks: remarks.map(withEffect),
      inUseBy,
    },
    edits,
  };
}

/** Reads the whole session, and writes nothing. One whose deletion was interrupted may be in the trash. */
export function diagnoseNow({ home, id, ...given }: SessionRef, options: RepairOptions): Diagnosis {
  const ref = locateSession(home, id);
  if (ref) return examine(ref, options, false).diagnosis;
  const faults = interruptions({ home, id, ...given }).map(withEffect);
  if (faults.length === 0) throw new UserError(`Session ${id} no longer exists.`);
  return { id, name: entriesOf(home, id).at(-1)?.sessionName ?? id, faults, oversized: [], remarks: [] };
}

export interface Repaired {
  /** What was found at the time of the repair. */
  diagnosis: Diagnosis;
  /** Absent if there was nothing to change. */
  entry?: JournalEntry;
}

/** Call it inside `changeSession`. */
export function repairNow(ref: SessionRef, options: RepairOptions): Repaired {
  const { diagnosis, edits } = examine(ref, options, true);
  if (edits.length === 0) return { diagnosis };
  const count = Math.max(1, diagnosis.faults.length);
  return {
    diagnosis,
    entry: commit(
      ref,
      'repair',
      `repaired of ${plural(count, 'fault')}`,
      edits.flatMap((make) => make()),
    ),
  };
}
