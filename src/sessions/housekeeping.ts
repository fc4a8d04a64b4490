import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../base/environment';
import { codeOf, explain, ifExists, UserError } from '../base/errors';
import { oneLine } from '../base/text/inert';
import { takeColumns } from '../base/text/width';
import { forgetSessions } from '../store/catalog/forget';
import { summarize } from '../store/catalog/summarize';
import { draftDirs } from '../store/home/create';
import { dropStaleMarks, recordLastUse, usedAt } from '../store/home/last-use';
import { locateSession, type SessionRef, workspaceFile } from '../store/home/layout';
import { statQuietly } from '../store/home/stamp';
import { readWorkspace } from '../store/home/workspace';
import { changeSession } from '../store/journal/change';
import { commit } from '../store/journal/commit';
import {
  entriesOf,
  entryDirsOf,
  isInterrupted,
  type JournalEntry,
  journalledIds,
  removeEntry,
} from '../store/journal/entries';
import { isJournalHeld } from '../store/journal/lock';
import { unflattenEdits, workspaceEdit } from '../store/journal/session-edits';

const MAX_NAME_LENGTH = 200;
const MADE_NAME_COLUMNS = 48;

/** The first sentence of the first prompt, cut at a word. `mark` shows such a cut. */
export function nameFromPrompt(prompt: string, mark = ''): string {
  const sentence = oneLine(prompt)
    .replace(/^[#>*\s-]+/, '')
    .split(/[.!?](?:\s|$)|[。！？]/)[0] as string;
  const cut = takeColumns(sentence, MADE_NAME_COLUMNS);
  const tidy = (text: string) => text.replace(/[\s,;:，；：]+$/, '');
  return cut === sentence ? tidy(cut) : tidy(cut.replace(/\s+[!-~]*$/, '')) + mark;
}

export function tidyName(given: string): string {
  const name = oneLine(given, MAX_NAME_LENGTH + 1);
  if (name.length > MAX_NAME_LENGTH) throw new UserError(`A name can have up to ${MAX_NAME_LENGTH} characters.`);
  return name;
}

/** The name that a rename would give: the one asked for, or else one made from the first prompt. */
export function chooseName(ref: SessionRef, given: string): string {
  const name = tidyName(given) || nameFromPrompt(summarize(ref).firstPrompt);
  if (!name) throw new UserError('This session has no prompt to make a name from. Give a name.');
  return name;
}

export const renameSession = (session: SessionRef, name: string): Promise<JournalEntry> =>
  changeSession(session, (ref) => {
    // 1.0.40 keeps a copy of the name in `summary`.
    const changes = {
      name,
      user_named: true,
      ...(readWorkspace(workspaceFile(ref))?.summary ? { summary: name } : {}),
    };
    return commit(
      ref,
      'rename',
      `renamed to "${name}"`,
      ref.flat ? unflattenEdits(ref, changes).edits : [workspaceEdit(ref, changes)],
    );
  });

/** For deleting many at once. The caller follows it with `forgetSessions`. */
export async function trashSession(session: SessionRef): Promise<JournalEntry> {
  try {
    return await changeSession(session, (ref) =>
      commit(ref, 'delete', 'deleted', [{ kind: 'move', from: ref.flat ? ref.log : ref.dir }]),
    );
  } catch (error) {
    if (codeOf(error) !== 'ENOSPC' && codeOf(error) !== 'EDQUOT') throw error;
    throw new UserError(
      `${explain(error)} Session ${session.id.slice(0, 8)} stays, since a move to the trash takes a few KB. Free that much first: \`ctxdeck trash --empty\` needs no room.`,
    );
  }
}

/** Moves a session to the trash, and takes its text out of the caches. */
export async function deleteSession(environment: Environment, session: SessionRef): Promise<JournalEntry> {
  const entry = await trashSession(session);
  forgetSessions(environment, [session.id]);
  return entry;
}

export function diskUse(file: string): number {
  const stats = ifExists(() => fs.lstatSync(file));
  return stats?.isDirectory()
    ? fs.readdirSync(file).reduce((sum, name) => sum + diskUse(path.join(file, name)), 0)
    : (stats?.size ?? 0);
}

/** All that the journal keeps, newest first. */
export const listTrash = (home: string): JournalEntry[] =>
  journalledIds(home)
    .flatMap((id) => entriesOf(home, id))
    .sort((a, b) => b.time - a.time);

const ABANDONED_AFTER_MS = 3_600_000;
const isAbandoned = (dir: string) => Date.now() - (statQuietly(dir)?.mtimeMs ?? Date.now()) > ABANDONED_AFTER_MS;

/** Destroys these entries for good. One that is half done stays, since its copies are still needed. */
export function destroyEntries(home: string, entries: readonly JournalEntry[]): void {
  // A killed fork leaves a copy of a session, whose text must not outlive the original.
  for (const dir of draftDirs(home).filter(isAbandoned)) fs.rmSync(dir, { recursive: true, force: true });
  for (const id of journalledIds(home)) {
    // Another ctxdeck may be restoring one of them just now.
    if (isJournalHeld(home, id)) continue;
    const current = new Map(entriesOf(home, id).map((entry) => [entry.dir, entry]));
    const confirmed = new Set(
      entries.filter((entry) => entry.sessionId === id).map(({ dir, time }) => `${dir}:${time}`),
    );
    for (const dir of entryDirsOf(home, id)) {
      const entry = current.get(dir);
      const isDue = entry ? confirmed.has(`${dir}:${entry.time}`) && !isInterrupted(entry) : isAbandoned(dir);
      if (isDue) removeEntry(dir);
    }
    if (locateSession(home, id)) recordLastUse(home, id, Math.max(0, ...[...current.values()].map(usedAt)));
  }
  dropStaleMarks(home);
}
