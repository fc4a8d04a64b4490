import { isBinary } from '../../base/text/diff';
import { mask } from '../../base/text/mask';
import type { FileEdit } from '../../events/edits';
import { pathKey, resolveLogged } from '../../events/paths';
import type { CapturedChange } from '../../store/captures/records';
import type { Log } from '../../store/home/log';
import { readSnapshots, type Snapshot } from '../../store/home/snapshots';
import type { Change } from '../../store/index/fold';
import type { SessionIndex } from '../../store/index/session-index';
import { CaptureReader } from '../capture/unfinished';
import type { Versions } from '../change-content';
import { blobOf, copyOf, diffOfVersions, loggedEditsOf, loggedSpelling, versionsOf } from '../change-content';
import { type Hunk, isWhole, parseHunks } from '../history/hunks';
import type { Revision, Splice } from './composition';

/** One change as well as it is known. Without a revision, there is only its diff to show. */
export interface KnownChange {
  turn: number;
  revision?: Revision;
  diff: string[];
  isDeletion?: boolean;
  movedFrom?: string;
}

const COPILOTS_CONTEXT = 3;

/** Copilot's diffs count the text after the last line break as a line, which shows whether the file ends in one. */
function spliceOf(hunk: Hunk, countsLastBreak: boolean): Splice {
  const sides = [hunk.before, hunk.after];
  const context = Math.min(
    ...sides.map(({ lines }) => lines.length - 1 - lines.findLastIndex(({ isContext }) => !isContext)),
  );
  const [before = [], after = []] = sides.map(({ lines }) => {
    const texts = lines.map(({ text }) => `${Buffer.from(text, 'latin1').toString()}\n`);
    const last = texts.at(-1);
    if (!countsLastBreak || last === undefined || (context >= COPILOTS_CONTEXT && last !== '\n')) return texts;
    return last === '\n' ? texts.slice(0, -1) : texts.with(-1, last.slice(0, -1));
  });
  const { start, lines } = hunk.before;
  return { start: start === undefined ? undefined : Math.max(0, start - (lines.length > 0 ? 1 : 0)), before, after };
}

function revisionOf({
  kind,
  diff,
  text,
  replacement,
  movedFrom,
  countsLastBreak = false,
}: FileEdit): Revision | undefined {
  const whole = () => text ?? diff.flatMap((line) => (line[0] === '@' ? [] : `${line.slice(1)}\n`)).join('');
  if (kind === 'create' && !movedFrom) return { before: null, after: whole() };
  if (kind === 'delete') return diff.length > 0 ? { before: whole(), after: null } : undefined;
  const hunks = parseHunks(diff);
  return isWhole(hunks) ? { splices: hunks.map((hunk) => spliceOf(hunk, countsLastBreak)), replacement } : undefined;
}

function fromVersions(turn: number, [before, after]: Versions): KnownChange {
  if (before === undefined || after === undefined || isBinary(before ?? EMPTY) || isBinary(after ?? EMPTY))
    return { turn, diff: diffOfVersions([before, after]) };
  return { turn, diff: [], revision: { before: before?.toString() ?? null, after: after?.toString() ?? null } };
}

const EMPTY = Buffer.alloc(0);

/** Reads what one turn did to one file from the best source: ctxdeck's capture, Copilot's snapshot, or the log. */
export class RevisionReader {
  readonly #captures: CaptureReader;
  readonly #snapshots: Snapshot[];
  readonly #captured = new Map<string, CapturedChange[]>();

  constructor(
    private readonly index: SessionIndex,
    private readonly log: Log,
  ) {
    this.#captures = new CaptureReader(index.ref);
    this.#snapshots = readSnapshots(index.ref).filter(({ commit }) => commit === undefined);
  }

  /** `changes` are all those of that turn and file. */
  *read(changes: readonly Change[]): Generator<KnownChange> {
    const { turn, path } = changes[0] as Change;
    const edits = changes.map((change) => loggedEditsOf(this.index, this.log, change));
    const eventId = this.index.list('turns')[turn - 1]?.eventId ?? '';
    const isMove = edits.flat().some(({ movedFrom }) => movedFrom);
    const whole = isMove
      ? undefined
      : (this.#fromCapture(eventId, path, changes.length) ?? this.#fromSnapshot(eventId, path));
    if (whole) for (const versions of whole) yield fromVersions(turn, versions);
    else
      for (const [at, { source }] of changes.entries())
        if (!('result' in source)) yield fromVersions(turn, versionsOf(source, this.#captures));
        else
          for (const edit of edits[at] ?? [])
            yield {
              turn,
              revision: revisionOf(edit),
              diff: edit.diff,
              isDeletion: edit.kind === 'delete',
              movedFrom: edit.movedFrom,
            };
  }

  #fromCapture(eventId: string, file: string, count: number): Versions[] | undefined {
    if (!this.#captured.has(eventId)) {
      const asLogged = loggedSpelling(this.index.timeline.cwd);
      const changes = this.#captures.recordsOf(eventId).flatMap((record) => record.changes);
      this.#captured.set(
        eventId,
        changes.map((change) => ({ ...change, path: pathKey(mask(asLogged(change.path))) })),
      );
    }
    const own = this.#captured.get(eventId)?.filter(({ path }) => path === pathKey(file)) ?? [];
    if (own.length !== count) return undefined;
    // Where one change began as the last one ended, the version in between need not be read.
    const sources: { before: string | null | undefined; after: string | null | undefined }[] = [];
    for (const change of own) {
      const [before, after, last] = [blobOf(change.before), blobOf(change.after), sources.at(-1)];
      if (last && before !== undefined && last.after === before) last.after = after;
      else sources.push({ before, after });
    }
    const versions = sources.map((source) => versionsOf({ eventId, ...source }, this.#captures));
    return versions.flat().includes(undefined) ? undefined : versions;
  }

  #fromSnapshot(eventId: string, file: string): Versions[] | undefined {
    const { cwd } = this.index.timeline;
    const files = this.#snapshots.find((snapshot) => snapshot.eventId === eventId)?.files;
    const images = files?.find(({ path }) => pathKey(resolveLogged(cwd, path)) === pathKey(file));
    if (!images) return undefined;
    const versions = versionsOf(
      { before: copyOf(images.before, file, cwd), after: copyOf(images.after, file, cwd) },
      this.#captures,
    );
    return versions.includes(undefined) ? undefined : [versions];
  }
}
