import path from 'node:path';
import type { Environment } from '../../runtime/environment';
import { resolveLogged } from '../../session/paths';
import { type CaptureRecord, readCaptures } from '../../store/captures';
import { ABSENT, type FileState } from '../../store/journal/file-state';
import type { SessionRef } from '../../store/layout';
import { readSnapshots, type Snapshot, type SnapshotFile } from '../../store/snapshots';
import { listSome } from '../../text/list';
import { realPathOf } from '../../workspace/containment';
import type { CutTurn } from '../cut';
import { LIMITS } from '../limits';
import { observe, placeOf } from '../observe';
import type { Cut } from '../plan';
import { capturedBack } from './captured';
import { committedState } from './git-copy';
import { loggedBack, moveBacks } from './logged';
import { editsOfOthers } from './others';
import { snapshotBack } from './snapshot';
import { blocked, CHANGED_SINCE, NO_COPY, type Step, walkBack } from './step';

/** Each file's steps, oldest first. */
export type StepsByFile = Map<string, Step[]>;

function add(steps: StepsByFile, step: Step): void {
  const known = steps.get(step.path);
  if (known) known.push(step);
  else steps.set(step.path, [step]);
}

/** An edit goes through a link. Making or deleting a file does not. */
const targetOf = (file: string, isEdit: boolean) =>
  path.isAbsolute(file) ? ((isEdit ? realPathOf(file) : undefined) ?? placeOf(file)) : file;

/** A fork's older turns name the plan and the files of the session that it was copied from. Those stand for its own. */
function inheritedBy(ref: SessionRef): (file: string) => string {
  const own = realPathOf(ref.dir) ?? ref.dir;
  return (file) => {
    const [session = '', ...inner] = path.relative(path.dirname(own), file).split(path.sep);
    const isCopied =
      !ref.flat && path.isAbsolute(file) && /^[\w-]+$/.test(session) && /^(?:plan\.md|files)$/.test(inner[0] ?? '');
    return isCopied ? path.join(own, ...inner) : file;
  };
}

/** What the turns after a cut did to files. For each turn and file: ctxdeck's capture, else Copilot's snapshot, else the log. */
export class History {
  readonly steps: StepsByFile = new Map();
  readonly gaps: string[];
  /** The session's folders, with those that the agent was given as well. */
  readonly folders: string[];

  constructor(
    private readonly environment: Environment,
    private readonly ref: SessionRef,
    private readonly cut: Pick<Cut, 'cwd' | 'folders'>,
    turns: readonly CutTurn[],
  ) {
    const captures = turns.map(({ eventId }) => readCaptures(ref, eventId));
    const records = captures.flat();
    const given = new Set([...cut.folders, ...records.flatMap(({ folders }) => folders)]);
    this.folders = [...new Set([...given].flatMap((folder) => (path.isAbsolute(folder) && realPathOf(folder)) || []))];
    const scans = records.filter(({ by, changes }) => by === 'scan' && changes.length > 0);
    const others = editsOfOthers(
      ref,
      scans,
      new Set(turns.flatMap(({ edits }) => edits.map(({ eventId }) => eventId))),
    );
    const snapshots = new Map(readSnapshots(ref).map((snapshot) => [snapshot.eventId, snapshot]));
    const inherited = inheritedBy(ref);
    for (const [at, turn] of turns.entries()) {
      const captured = this.#captured(turn, captures[at] ?? [], others);
      const logged = this.#logged(turn);
      const best = new Map([...logged, ...this.#snapshotted(turn, snapshots.get(turn.eventId), logged)]);
      for (const [file, steps] of captured) {
        // An engine that hears of an edit only while it happens can miss one.
        const hasMissed = steps.length < (logged.get(file)?.length ?? 0) && !steps.some((step) => step.fromScan);
        if (!hasMissed) best.set(file, steps);
      }
      for (const step of [...best.values()].flat()) add(this.steps, { ...step, path: inherited(step.path) });
    }
    const unscanned = turns.filter(
      ({ commands }, at) => commands > 0 && !captures[at]?.some(({ by }) => by === 'scan'),
    );
    this.gaps = [...new Set(records.flatMap(({ gaps }) => gaps))];
    if (unscanned.length > 0)
      this.gaps.push(
        `Commands ran without a scan in ${unscanned.length > 1 ? 'turns' : 'turn'} ${listSome(unscanned.map(({ number }) => String(number)))}. Files that they changed may be missing here, and stay as they are.`,
      );
  }

  #captured(turn: CutTurn, records: CaptureRecord[], others: ReturnType<typeof editsOfOthers>): StepsByFile {
    const steps: StepsByFile = new Map();
    for (const record of records) {
      for (const change of record.changes) {
        const other = others.get(record)?.get(change.path);
        add(steps, {
          turn: turn.number,
          path: change.path,
          fromScan: record.by === 'scan',
          newFolder: change.newFolder,
          folderModes: change.folderModes,
          back: (current) =>
            other === undefined
              ? capturedBack(this.ref.home, change, current)
              : blocked(`the session "${other}" changed it`),
        });
      }
    }
    return steps;
  }

  #logged({ number: turn, edits }: CutTurn): StepsByFile {
    const steps: StepsByFile = new Map();
    for (const [at, edit] of edits.entries()) {
      if (edit.kind === 'delete' && edits[at - 1]?.movedFrom === edit.path) continue;
      const file = targetOf(edit.path, edit.kind === 'edit');
      if (edit.movedFrom === undefined) {
        add(steps, { turn, path: file, isPartial: edit.kind === 'edit', back: (current) => loggedBack(edit, current) });
        continue;
      }
      const { from, to } = moveBacks(edit, () => this.#stateAfter(arrival, steps));
      const arrival: Step = { turn, path: file, isPartial: true, back: to };
      add(steps, arrival);
      add(steps, { turn, path: targetOf(edit.movedFrom, false), back: from });
    }
    return steps;
  }

  /** A file just after one of its logged steps. */
  #stateAfter(step: Step, ofTurn: StepsByFile): FileState {
    const current = observe(step.path, LIMITS.fileBytes);
    if (current.kind === 'uncaptured') return ABSENT;
    const own = ofTurn.get(step.path) ?? [];
    const later = (this.steps.get(step.path) ?? []).filter(({ turn }) => turn > step.turn);
    const { state, why } = walkBack([...own.slice(own.indexOf(step) + 1), ...later], current);
    return why ? ABSENT : state;
  }

  #snapshotted(turn: CutTurn, snapshot: Snapshot | undefined, logged: StepsByFile): StepsByFile {
    const steps: StepsByFile = new Map();
    const commit = snapshot?.commit;
    for (const images of snapshot?.files ?? []) {
      if (!images.path) continue;
      const isEdit = images.before.kind !== 'absent' && images.after.kind !== 'absent';
      const file = targetOf(resolveLogged(this.cut.cwd, images.path), isEdit);
      const edits = logged.get(file) ?? [];
      if (commit === undefined && images.after.kind === 'unknown') {
        if (edits.length === 0) add(steps, { turn: turn.number, path: file, back: () => NO_COPY });
        continue;
      }
      if (commit !== undefined && !isOfTurn(images, turn, edits.length > 0)) {
        if (edits.length > 0) add(steps, { turn: turn.number, path: file, back: () => CHANGED_SINCE });
        continue;
      }
      const committed =
        commit === undefined ? undefined : () => committedState(this.environment, this.folders, commit, file);
      const context = { logged: edits, hasCommands: turn.commands > 0, committed };
      add(steps, { turn: turn.number, path: file, back: (current) => snapshotBack(images, context, current) });
    }
    return steps;
  }
}

/** Copilot 1.0.40 compares one prompt with the next, and so also sees what the user did in between. */
function isOfTurn({ before, after }: SnapshotFile, turn: CutTurn, isLogged: boolean): boolean {
  const time = after.kind === 'content' ? after.modifiedAt : undefined;
  if (time && turn.to && time > turn.to) return false;
  // A new file that is older than the turn was moved there, or has only stopped being ignored.
  return isLogged || (turn.commands > 0 && !(time && before.kind === 'absent' && time < turn.from));
}
