import { UserError } from '../../base/errors';
import { plural } from '../../base/text/format';
import type { ChangeKind } from '../../events/edits';
import { pathKey } from '../../events/paths';
import type { Change, FinishedCall, Turn } from './fold';
import type { SessionIndex } from './session-index';

/** A file's row in the chronicle. */
export interface FileTotals {
  path: string;
  /** The net effect of all its changes. */
  kind: ChangeKind;
  added: number;
  removed: number;
  firstTurn: number;
  lastTurn: number;
  /** Why the file may be someone else's work altogether. */
  doubt?: string;
}

export interface ChangedFile extends FileTotals {
  /** In turn order. */
  changes: Change[];
}

export const CHANGE_MARKS: Record<ChangeKind, string> = { create: 'A', edit: 'M', delete: 'D' };

export const turnsOf = (file: ChangedFile): number[] => [...new Set(file.changes.map((change) => change.turn))];

/** In the order in which the files first come. It keeps none of the changes, which may be in any order of turns. */
export function fileTotals(changes: Iterable<Change>): FileTotals[] {
  const files = new Map<string, FileTotals & { isNew: boolean; isGone: boolean }>();
  for (const { path, kind, turn, added, removed, doubt } of changes) {
    const key = pathKey(path);
    const file = files.get(key) ?? {
      path,
      kind,
      added: 0,
      removed: 0,
      firstTurn: Infinity,
      lastTurn: 0,
      doubt,
      isNew: false,
      isGone: false,
    };
    if (turn < file.firstTurn) [file.firstTurn, file.isNew] = [turn, kind === 'create'];
    if (turn >= file.lastTurn) [file.lastTurn, file.isGone] = [turn, kind === 'delete'];
    file.kind = file.isGone ? 'delete' : file.isNew ? 'create' : 'edit';
    file.added += added;
    file.removed += removed;
    if (!doubt) file.doubt = undefined;
    files.set(key, file);
  }
  return [...files.values()];
}

/** The same, each with its changes. */
export function changedFiles(changes: readonly Change[]): ChangedFile[] {
  const files = new Map(
    fileTotals(changes).map((file) => [pathKey(file.path), Object.assign(file, { changes: [] as Change[] })]),
  );
  for (const change of changes.toSorted((a, b) => a.turn - b.turn))
    files.get(pathKey(change.path))?.changes.push(change);
  return [...files.values()];
}

export const commandsOf = (index: SessionIndex): FinishedCall[] => index.read('calls').filter(({ command }) => command);

export interface TurnActivity {
  /** Undefined before the first prompt. */
  prompt?: Turn;
  turn: number;
  changes: Change[];
  commands: FinishedCall[];
}

/** The turns that changed a file or ran a command, in order. */
export function activityByTurn(index: SessionIndex, changes: Iterable<Change>): TurnActivity[] {
  const turns: TurnActivity[] = [];
  const of = (turn: number) =>
    (turns[turn] ??= { turn, prompt: index.list('turns')[turn - 1], changes: [], commands: [] });
  for (const change of changes) of(change.turn).changes.push(change);
  for (const command of commandsOf(index)) of(command.turn).commands.push(command);
  return turns.filter(Boolean);
}

export const UNSEEN_CHANGES = 'Commands may have changed more files.';

export const outcomeOf = ({ ok, exitCode, isRefused }: Pick<FinishedCall, 'ok' | 'exitCode' | 'isRefused'>): string =>
  exitCode === undefined ? (ok ? 'ran' : isRefused ? 'refused' : 'failed') : `exit ${exitCode}`;

export function turnNumbered(turns: readonly Turn[], given: string): Turn {
  const turn = turns[Number(given) - 1];
  if (!turn) throw new UserError(`There is no turn ${given}. This session has ${plural(turns.length, 'turn')}.`);
  return turn;
}
