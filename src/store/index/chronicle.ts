import type { ChangeKind } from '../../events/edits';
import { pathKey } from '../../events/paths';
import type { Change, FinishedCall, Turn } from './fold';
import type { SessionIndex } from './session-index';

export interface ChangedFile {
  path: string;
  /** The net effect of all its changes. */
  kind: ChangeKind;
  added: number;
  removed: number;
  /** In turn order. */
  changes: Change[];
}

export const CHANGE_MARKS: Record<ChangeKind, string> = { create: 'A', edit: 'M', delete: 'D' };

export const turnsOf = (file: ChangedFile): number[] => [...new Set(file.changes.map((change) => change.turn))];

/** Why the file may be someone else's work altogether. */
export const doubtOn = ({ changes }: ChangedFile): string | undefined =>
  changes.every(({ doubt }) => doubt) ? changes[0]?.doubt : undefined;

/** Changes grouped by file, in the order in which the files were first added. */
export class Chronicle {
  readonly files: ChangedFile[] = [];
  readonly #byPath = new Map<string, ChangedFile>();

  constructor(changes: Iterable<Change> = []) {
    for (const change of changes) this.add(change);
  }

  add(change: Change): void {
    let file = this.#byPath.get(pathKey(change.path));
    if (!file) {
      file = { path: change.path, kind: change.kind, added: 0, removed: 0, changes: [] };
      this.#byPath.set(pathKey(change.path), file);
      this.files.push(file);
    }
    const { changes } = file;
    changes.splice(changes.findLastIndex(({ turn }) => turn <= change.turn) + 1, 0, change);
    file.added += change.added;
    file.removed += change.removed;
    if (changes.at(-1)?.kind === 'delete') file.kind = 'delete';
    else file.kind = changes[0]?.kind === 'create' ? 'create' : 'edit';
  }
}

/** A file's row in the chronicle, without its changes. */
export interface FileTotals extends Omit<ChangedFile, 'changes'> {
  firstTurn: number;
  lastTurn: number;
  doubt?: string;
}

export function fileTotalsOf(file: ChangedFile): FileTotals {
  const { path, kind, added, removed, changes } = file;
  return {
    path,
    kind,
    added,
    removed,
    firstTurn: changes[0]?.turn ?? 0,
    lastTurn: changes.at(-1)?.turn ?? 0,
    doubt: doubtOn(file),
  };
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
export function activityByTurn(index: SessionIndex, changes: readonly Change[]): TurnActivity[] {
  const turns: TurnActivity[] = [];
  const of = (turn: number) =>
    (turns[turn] ??= { turn, prompt: index.list('turns')[turn - 1], changes: [], commands: [] });
  for (const change of changes) of(change.turn).changes.push(change);
  for (const command of commandsOf(index)) of(command.turn).commands.push(command);
  return turns.filter(Boolean);
}

export const UNSEEN_CHANGES = 'Commands may have changed more files.';

export const outcomeOf = ({ ok, exitCode }: Pick<FinishedCall, 'ok' | 'exitCode'>): string =>
  exitCode === undefined ? (ok ? 'ran' : 'failed') : `exit ${exitCode}`;
