import path from 'node:path';
import type { Environment } from '../../base/environment';
import { folded, ignoresCase } from '../../base/letter-case';
import { listSome } from '../../base/text/format';
import { resolveLogged } from '../../events/paths';
import type { CapturedChange, CaptureRecord } from '../../store/captures/records';
import { inheritedBy, originOf } from '../../store/home/inherited';
import type { SessionRef } from '../../store/home/layout';
import { readSnapshots, type Snapshot } from '../../store/home/snapshots';
import { ABSENT, type FileState } from '../../store/journal/file-state';
import { lstatQuietly } from '../../store/journal/folders';
import { realPathOf } from '../../workspace/containment';
import { gitRootOf } from '../../workspace/place';
import { namedPaths } from '../capture/named-paths';
import { isOlderThan } from '../capture/scan/stamp';
import { CaptureReader } from '../capture/unfinished';
import type { CutTurn } from '../cut';
import { LIMITS } from '../limits';
import { directPath, observe } from '../observe';
import type { Cut } from '../plan';
import { Branches, type Heads } from './branches';
import { capturedBack, effectOf, savedState } from './captured';
import { committedState } from './git-copy';
import { loggedBack, moveBacks } from './logged';
import { claimsOn, doubtAbout } from './others';
import { type Rename, renamesIn } from './renames';
import { isOfTurn, snapshotBack, snapshotEffect, stateOf } from './snapshot';
import { blocked, CHANGED_SINCE, type FileStep, NO_COPY, type StepGroup, walkBack } from './step';

/** Each file's steps, oldest first. */
export type StepsByFile = Map<string, FileStep[]>;

function add(steps: StepsByFile, step: FileStep): FileStep {
  const known = steps.get(step.path);
  if (known) known.push(step);
  else steps.set(step.path, [step]);
  return step;
}

/** An edit goes through a link. Making or deleting a file does not. */
function targetOf(file: string, kind: 'edit' | 'create' | 'delete'): string {
  if (!path.isAbsolute(file)) return file;
  const target = (kind === 'edit' ? realPathOf(file) : undefined) ?? directPath(file);
  if (kind !== 'delete' || !lstatQuietly(target)) return target;
  // What is there now in another letter case is the file's successor, and has steps of its own.
  const [logged, real] = [file.split(path.sep).reverse(), target.split(path.sep).reverse()];
  const isRespelled = (name: string, at: number) => at < real.length - 1 && folded(logged[at] ?? '') === folded(name);
  return real
    .map((name, at) => (isRespelled(name, at) ? logged[at] : name))
    .reverse()
    .join(path.sep);
}

const turnsNamed = (turns: readonly CutTurn[]) =>
  `${turns.length > 1 ? 'turns' : 'turn'} ${listSome(turns.map(({ number }) => String(number)))}`;

/** What the turns after a cut did to files. For each turn and file: ctxdeck's capture, else Copilot's snapshot, else the log. */
export class History {
  readonly steps: StepsByFile = new Map();
  /** Oldest first. Those of ctxdeck's captures have their record. */
  readonly groups: (StepGroup & { record?: CaptureRecord })[] = [];
  readonly renames: Rename[];
  readonly branches: Branches;
  readonly gaps: string[];
  /** The session's folders, with those that the agent was given as well. */
  readonly folders: string[];
  readonly #reader: CaptureReader;
  readonly #claimOn: ReturnType<typeof claimsOn>;
  /** The paths whose only change is a rename. */
  readonly #renamed: ReadonlySet<string>;

  constructor(
    private readonly environment: Environment,
    ref: SessionRef,
    private readonly cut: Pick<Cut, 'cwd' | 'folders'>,
    turns: readonly CutTurn[],
  ) {
    this.#reader = new CaptureReader(ref);
    const captures = turns.map(({ eventId }) => this.#reader.recordsOf(eventId));
    const records = captures.flat();
    const given = new Set([...cut.folders, ...records.flatMap(({ folders }) => folders)]);
    this.folders = [...new Set([...given].flatMap((folder) => (path.isAbsolute(folder) && realPathOf(folder)) || []))];
    this.#claimOn = claimsOn(ref, records);
    this.branches = new Branches(
      environment,
      records.map(({ heads }) => heads),
    );
    this.renames = renamesIn(records).filter(({ path, records }) => !records.some((it) => this.#claimOn(it, path)));
    this.#renamed = new Set(this.renames.flatMap(({ names }) => names));
    const snapshots = new Map(readSnapshots(ref).map((snapshot) => [snapshot.eventId, snapshot]));
    const inherited = inheritedBy(ref);
    for (const [at, turn] of turns.entries()) {
      const groups: History['groups'] = [];
      const captured = this.#captured(turn, captures[at] ?? [], groups);
      const logged = this.#logged(turn, groups);
      const best = new Map([...logged, ...this.#snapshotted(turn, snapshots.get(turn.eventId), logged, groups)]);
      // The log may spell a captured file in another letter case.
      const spellings = new Set([...captured.keys()].map(folded));
      for (const file of best.keys())
        if (!captured.has(file) && spellings.has(folded(file)) && ignoresCase(file)) best.delete(file);
      for (const [file, steps] of captured) {
        // An engine that hears of an edit only while it happens can miss one.
        const hasMissed = steps.length < (logged.get(file)?.length ?? 0) && !steps.some((step) => step.fromScan);
        if (!hasMissed) best.set(file, steps);
      }
      const used = new Set([...best].flatMap(([file, steps]) => (this.#renamed.has(file) ? [] : steps)));
      for (const step of used) add(this.steps, Object.assign(step, { path: inherited(step.path) }));
      for (const group of groups) this.groups.push({ ...group, steps: group.steps.filter((step) => used.has(step)) });
    }
    const unscanned = turns.filter(
      ({ commands }, at) => commands.length > 0 && !captures[at]?.some(({ by }) => by === 'scan'),
    );
    this.gaps = [...new Set(records.flatMap(({ gaps }) => gaps)), ...this.branches.remarks()];
    const { stepsFrom = 0 } = originOf(ref);
    const light = turns.filter(({ from }, at) => from < stepsFrom && !captures[at]?.length);
    if (light.length > 0)
      this.gaps.push(
        `This light fork lacks the steps of ${turnsNamed(light)}, so files that they changed may be missing here. The original session has them.`,
      );
    if (unscanned.length > 0)
      this.gaps.push(
        `Commands ran without a scan in ${turnsNamed(unscanned)}. Files that they changed may be missing here, and stay as they are.`,
      );
  }

  /** Where no record has a command's sources, the log tells what the turn's commands were told to remove. */
  #removedBy({ commands }: CutTurn): string[] {
    return commands
      .flatMap((command) =>
        path.isAbsolute(this.cut.cwd) ? namedPaths(command, this.cut.cwd, this.environment.variables) : [],
      )
      .flatMap(({ path, mayBeRemoved }) => (mayBeRemoved ? path : []));
  }

  #captured(turn: CutTurn, records: CaptureRecord[], groups: History['groups']): StepsByFile {
    const steps: StepsByFile = new Map();
    for (const [order, record] of records.entries()) {
      const { heads, lost = [], lostStarts, made } = record;
      const isBare = record.version === 1 && record.by === 'scan';
      const sources = isBare ? this.#removedBy(turn) : (record.sources ?? []);
      const changes = isBare ? withOrigins(record, sources) : record.changes;
      const own = changes.map((change): FileStep => {
        const { path: file, before, after, newFolder, folderModes } = change;
        const isReplaced = isBare || change.isReplaced || before.kind !== after.kind;
        const claim = this.#claimOn(record, file);
        const isCheckedOut = (current: FileState) => this.branches.isCheckedOut(heads, file, current);
        return add(steps, {
          turn: turn.number,
          order,
          path: file,
          fromScan: record.by === 'scan',
          isFromCommand: record.by === 'scan',
          newFolder,
          folderModes,
          isReplaced,
          effect: effectOf(change),
          isUnsaved: [before, after].some(({ kind }) => kind === 'uncaptured'),
          saved: () => savedState(before, this.#reader.contentOf),
          doubt: doubtAbout(change, claim),
          foreign: this.branches.foreign(heads, file),
          isUncommitted: () => !this.branches.isCommitted(heads, file, savedState(before, this.#reader.contentOf)),
          back: (current) =>
            claim?.isSure
              ? blocked(`the session "${claim.session}" changed it`)
              : capturedBack(change, current, { contentOf: this.#reader.contentOf, isCheckedOut }),
        });
      });
      groups.push({
        record,
        steps: own,
        sources,
        read: record.sources,
        lost,
        lostStarts,
        made,
        hold: this.branches.stashHold(heads),
      });
    }
    return steps;
  }

  #logged({ number: turn, edits }: CutTurn, groups: StepGroup[]): StepsByFile {
    const steps: StepsByFile = new Map();
    for (const [order, edit] of edits.entries()) {
      if (edit.kind === 'delete' && edits[order - 1]?.movedFrom === edit.path) continue;
      const file = targetOf(edit.path, edit.kind);
      if (edit.movedFrom === undefined) {
        const isPartial = edit.kind === 'edit';
        add(steps, {
          turn,
          order,
          path: file,
          isPartial,
          isReplaced: !isPartial,
          back: (current) => loggedBack(edit, current),
        });
        continue;
      }
      const { from, to } = moveBacks(edit, () => this.#stateAfter(arrival, steps));
      const effect = { afterKey: file, isCreation: true, isRemoval: false };
      const arrival: FileStep = add(steps, {
        turn,
        order,
        path: file,
        isPartial: true,
        isReplaced: true,
        effect,
        back: to,
      });
      const departure = add(steps, {
        turn,
        order,
        path: targetOf(edit.movedFrom, 'delete'),
        back: from,
        effect: { beforeKey: file, isCreation: false, isRemoval: true },
      });
      groups.push({ steps: [arrival, departure], sources: [], lost: [] });
    }
    return steps;
  }

  /** A file just after one of its logged steps. */
  #stateAfter(step: FileStep, ofTurn: StepsByFile): FileState {
    const current = observe(step.path, LIMITS.fileBytes);
    if (current.kind === 'uncaptured') return ABSENT;
    const own = ofTurn.get(step.path) ?? [];
    const later = (this.steps.get(step.path) ?? []).filter(({ turn }) => turn > step.turn);
    const { state, why } = walkBack([...own.slice(own.indexOf(step) + 1), ...later], current);
    return why ? ABSENT : state;
  }

  #snapshotted(turn: CutTurn, snapshot: Snapshot | undefined, logged: StepsByFile, groups: StepGroup[]): StepsByFile {
    const steps: StepsByFile = new Map();
    if (!snapshot) return steps;
    const { commit } = snapshot;
    const sources = this.#removedBy(turn);
    const heads = this.#headsOf(snapshot);
    const hasCommands = turn.commands.length > 0;
    for (const images of snapshot.files) {
      if (!images.path) continue;
      const kind = images.before.kind === 'absent' ? 'create' : images.after.kind === 'absent' ? 'delete' : 'edit';
      const file = targetOf(resolveLogged(this.cut.cwd, images.path), kind);
      const edits = logged.get(file) ?? [];
      const step = { turn: turn.number, path: file };
      if (commit === undefined && images.after.kind === 'unknown') {
        if (edits.length === 0) add(steps, { ...step, back: () => NO_COPY });
        continue;
      }
      if (commit !== undefined && !isOfTurn(images, { ...turn, hasCommands }, edits.length > 0)) {
        if (edits.length > 0) add(steps, { ...step, back: () => CHANGED_SINCE });
        continue;
      }
      const committed =
        commit === undefined ? undefined : () => committedState(this.environment, this.folders, commit, file);
      // What a file tool wrote came from the model, unless it was a move.
      const isWritten = edits.length > 0 && !edits.some(({ effect }) => effect);
      add(steps, {
        ...step,
        isFromCommand: edits.length === 0,
        isReplaced: edits.length === 0 || edits.some((edit) => edit.isReplaced),
        effect: { ...snapshotEffect(images, isWritten), copiedFrom: sources.includes(file) ? sources : undefined },
        foreign: this.branches.foreign(heads, file),
        saved: () => stateOf(images.before),
        back: (current) => snapshotBack(images, { logged: edits, hasCommands, committed }, current),
      });
    }
    groups.push({ steps: [...steps.values()].flat(), sources, lost: [] });
    return steps;
  }

  #headsOf({ branch, commit }: Snapshot): Heads {
    const repository = branch && this.folders[0] && gitRootOf(this.folders[0]);
    const head = { branch, commit, stashes: [] };
    return repository ? { [repository]: { before: head, after: head } } : undefined;
  }
}

/** Format 1 did not record where a file came from. A file that is older than its command still shows it. */
function withOrigins({ changes, from }: CaptureRecord, sources: readonly string[]): CapturedChange[] {
  const hasRemovals = changes.some(({ after }) => after.kind === 'absent');
  return changes.map((change) => {
    const born = lstatQuietly(change.path)?.birthtimeMs;
    const isBroughtIn = change.before.kind === 'absent' && !hasRemovals && Boolean(born && isOlderThan(born, from));
    return { ...change, isBroughtIn, copiedFrom: sources.includes(change.path) ? [...sources] : undefined };
  });
}
