import path from 'node:path';
import { hashOf } from '../store/captures/blobs';
import type { SessionRef } from '../store/home/layout';
import type { Edit } from '../store/journal/commit';
import { ABSENT } from '../store/journal/file-state';
import { contains } from '../workspace/containment';
import { isOpaque } from './capture/named-paths';
import type { CutTurn } from './cut';
import type { Outcome } from './outcomes';

// A script can copy a file from anywhere and then remove the original, and nothing shows that. Nor does anything show where
// the model put the text of a file that is gone. What may hold such text is set aside, out of the reach of
// `trash --empty`, before it is taken back.

export const sparesDir = (ref: SessionRef): string => path.join(ref.dir, 'ctxdeck', 'undone');

/** Those of these files whose present content is to be set aside. */
export function sparedAmong(outcomes: readonly Outcome[], turns: readonly CutTurn[], hasLosses: boolean): Outcome[] {
  const lastOpaque = turns.findLast(({ commands }) => commands.some(isOpaque))?.number ?? 0;
  const written = outcomes.filter(({ takenBack }) =>
    takenBack.some(({ turn, isFromCommand }) => hasLosses || (isFromCommand && turn <= lastOpaque)),
  );
  if (written.length === 0) return [];
  const returning = new Set(
    outcomes.flatMap(({ change }) => (change?.to.kind === 'file' ? hashOf(change.to.bytes) : [])),
  );
  return written.filter(
    ({ change }) =>
      change?.from.kind === 'file' && change.from.bytes.length > 0 && !returning.has(hashOf(change.from.bytes)),
  );
}

/** Copies them into a new folder, laid out as they are in `cwd`. */
export function spareEdits(ref: SessionRef, cwd: string, spared: readonly Outcome[]): Edit[] {
  const folder = path.join(sparesDir(ref), new Date().toISOString().replace(/[:.]/g, '-'));
  return spared.flatMap(({ path: file, change }) => {
    if (change?.from.kind !== 'file') return [];
    const name = contains(cwd, file) ? path.relative(cwd, file) : path.join('(outside)', file.replace(':', ''));
    const after = { kind: 'file', bytes: change.from.bytes, mode: 0o600 } as const;
    return { kind: 'file', path: path.join(folder, name), before: ABSENT, after };
  });
}
