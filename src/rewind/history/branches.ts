import path from 'node:path';
import { quote } from 'shell-quote';
import type { Environment } from '../../base/environment';
import type { CaptureRecord, Head } from '../../store/captures/records';
import { ABSENT, type FileState } from '../../store/journal/file-state';
import { lstatQuietly } from '../../store/journal/folders';
import { contains } from '../../workspace/containment';
import { askGit } from '../../workspace/git';
import { gitLines, headOf } from '../capture/heads';
import { committedState, gitHashOf } from './git-copy';

/** What each repository had checked out before and after a call. */
export type Heads = CaptureRecord['heads'];

const REFLOG_ENTRIES = 200;

const isCommit = (text: string | undefined): text is string => /^[0-9a-f]{40,64}$/.test(text ?? '');
const isSameBranch = (a: Head, b: Head) => a.branch === b.branch && (a.branch !== undefined || a.commit === b.commit);
const nameOf = ({ branch, commit }: Head) => branch ?? commit?.slice(0, 8) ?? 'nothing';
const switchTo = (head: Head) => quote(['git', 'switch', ...(head.branch ? [] : ['--detach']), nameOf(head)]);

/** By the file that git keeps while it waits for conflicts to be resolved. */
const OPERATIONS = {
  'rebase-merge': 'rebase',
  'rebase-apply/rebasing': 'rebase',
  MERGE_HEAD: 'merge',
  CHERRY_PICK_HEAD: 'cherry-pick',
  REVERT_HEAD: 'revert',
};

/** The branches that were there before the first of these calls, and that one of them deleted. */
function deletedBranches(pairs: readonly { before: Head; after: Head }[]): [name: string, commit: string][] {
  const noted = pairs.filter(({ before, after }) => before.tips && after.tips);
  const [first = {}, last = {}] = [noted[0]?.before.tips, noted.at(-1)?.after.tips];
  const isDeleted = (name: string) => noted.some(({ before, after }) => before.tips?.[name] && !after.tips?.[name]);
  return Object.entries(first).filter(([name]) => !last[name] && isDeleted(name));
}

/** One repository as it is now. It only reads. */
class Repository {
  readonly head: Head;
  #landed?: string[];
  readonly #differences = new Map<string, ReadonlySet<string> | undefined>();
  readonly #trees = new Map<string, Map<string, string>>();
  readonly #tips = new Map<string, string | undefined>();

  constructor(
    private readonly environment: Environment,
    readonly dir: string,
  ) {
    this.head = headOf(environment, dir);
  }

  /** The commit that the last switch arrived at. What was committed since then is not the switch's doing. */
  get landed(): string | undefined {
    this.#landed ??= gitLines(
      this.environment,
      this.dir,
      'reflog',
      'show',
      `-${REFLOG_ENTRIES}`,
      '--format=%H %gs',
      '--no-show-signature',
    );
    return this.#landed.find((line) => line.includes(' checkout: moving from '))?.split(' ')[0] ?? this.head.commit;
  }

  /** The git command that has stopped half-way, if any. */
  get operation(): string | undefined {
    const asked = Object.keys(OPERATIONS).flatMap((name) => ['--git-path', name]);
    const files = gitLines(this.environment, this.dir, 'rev-parse', ...asked);
    return Object.values(OPERATIONS)[files.findIndex((file) => lstatQuietly(path.resolve(this.dir, file)))];
  }

  tipOf({ branch, commit }: Head): string | undefined {
    if (!branch) return commit;
    if (!this.#tips.has(branch))
      this.#tips.set(
        branch,
        gitLines(this.environment, this.dir, 'rev-parse', '--quiet', '--verify', `refs/heads/${branch}`)[0],
      );
    return this.#tips.get(branch) ?? commit;
  }

  /** Whether a commit has these bytes at this path. */
  holds(commit: string, file: string, bytes: Buffer): boolean {
    if (!this.#trees.has(commit)) {
      const lines = gitLines(this.environment, this.dir, 'ls-tree', '-r', '-z', commit);
      const entries = lines.map((line) => line.split('\t') as [string, string]);
      this.#trees.set(commit, new Map(entries.map(([about, name]) => [path.join(this.dir, name ?? ''), about])));
    }
    const about = this.#trees.get(commit)?.get(file);
    if (!about || about.endsWith(gitHashOf(bytes))) return about !== undefined;
    // A checkout may have changed its line ends.
    const committed = committedState(this.environment, [this.dir], commit, file);
    return committed?.kind === 'file' && committed.bytes.equals(bytes);
  }

  /** Whether the branch that is checked out has this file otherwise than that commit. True if git cannot tell. */
  differsFrom(commit: string | undefined, file: string): boolean {
    if (!isCommit(commit) || !this.head.commit) return false;
    const name = path.relative(this.dir, file).replaceAll(path.sep, '/');
    return [this.landed, this.head.commit].every((other) => {
      const key = `${commit} ${other}`;
      if (!this.#differences.has(key)) {
        const names = askGit(this.environment, this.dir, 'diff-tree', '-r', '-z', '--name-only', commit, String(other));
        this.#differences.set(key, names && new Set(names.toString().split('\0')));
      }
      return this.#differences.get(key)?.has(name) ?? true;
    });
  }
}

/** Keeps a rewind from putting one branch's files on another, and says what git holds that does not go back. */
export class Branches {
  readonly #repositories = new Map<string, Repository>();
  /** Those that the rewound turns made themselves. */
  readonly #ownStashes: ReadonlySet<string>;

  /** `all` is oldest first. */
  constructor(
    private readonly environment: Environment,
    private readonly all: readonly Heads[],
  ) {
    const pairs = all.flatMap((heads) => Object.values(heads ?? {}));
    this.#ownStashes = new Set(
      pairs.flatMap(({ before, after }) => after.stashes.filter((stash) => !before.stashes.includes(stash))),
    );
  }

  #repository(dir: string): Repository {
    if (!this.#repositories.has(dir)) this.#repositories.set(dir, new Repository(this.environment, dir));
    return this.#repositories.get(dir) as Repository;
  }

  #holding(heads: Heads, file: string) {
    const [dir, pair] =
      Object.entries(heads ?? {})
        .filter(([dir]) => contains(dir, file))
        .sort(([a], [b]) => b.length - a.length)[0] ?? [];
    return dir && pair ? { repository: this.#repository(dir), ...pair } : undefined;
  }

  /** Whether any of these repositories is on another branch now. */
  hasSwitched(heads: Heads): boolean {
    return Object.entries(heads ?? {}).some(([dir, { before }]) => {
      const { head } = this.#repository(dir);
      return head.commit !== undefined && !isSameBranch(before, head);
    });
  }

  /** Why the file, as it was before a call, does not belong on the branch that is checked out. */
  foreign(heads: Heads, file: string): string | undefined {
    const found = this.#holding(heads, file);
    if (!found || isSameBranch(found.before, found.repository.head)) return undefined;
    const { repository, before, after } = found;
    const commits = [repository.tipOf(before), ...(isSameBranch(before, after) ? [] : [before.commit])];
    if (!commits.some((commit) => repository.differsFrom(commit, file))) return undefined;
    return `its earlier version belongs to the branch ${nameOf(before)}, and ${nameOf(repository.head)} is checked out`;
  }

  /** Whether git has this state of the file, from just before a call. */
  isCommitted(heads: Heads, file: string, state: FileState | undefined): boolean {
    const { repository, before } = this.#holding(heads, file) ?? {};
    return (
      state?.kind !== 'file' || Boolean(isCommit(before?.commit) && repository?.holds(before.commit, file, state.bytes))
    );
  }

  /** Whether a call switched branch, the user has switched back, and the file is as that left it. */
  isCheckedOut(heads: Heads, file: string, current: FileState): boolean {
    const { repository, before, after } = this.#holding(heads, file) ?? {};
    if (!repository || !before?.commit || !after || isSameBranch(before, after)) return false;
    if (!isSameBranch(before, repository.head) || before.commit !== repository.head.commit) return false;
    const committed = committedState(this.environment, [repository.dir], before.commit, file) ?? ABSENT;
    return committed.kind === 'file' && current.kind === 'file' && committed.bytes.equals(current.bytes);
  }

  /** The user's stashes that a call took away. */
  #droppedBy({ before, after }: { before: Head; after: Head }): string[] {
    return before.stashes.filter((stash) => !after.stashes.includes(stash) && !this.#ownStashes.has(stash));
  }

  /** Why what a call wrote has to stay, if it took that out of one of the user's stashes. */
  stashHold(heads: Heads): string | undefined {
    const isDropped = Object.values(heads ?? {}).some((pair) => this.#droppedBy(pair).length > 0);
    return isDropped ? 'it may hold the last copy of a git stash that the command dropped' : undefined;
  }

  /** For the preview, in sentences. */
  remarks(): string[] {
    const dirs = new Set(this.all.flatMap((heads) => Object.keys(heads ?? {})));
    return [...dirs].flatMap((dir) => {
      // One that was removed, as a worktree may be, has not lost its branches, and no git command reaches it.
      if (!lstatQuietly(path.join(dir, '.git'))) return [];
      const pairs = this.all.flatMap((heads) => heads?.[dir] ?? []);
      const switches = pairs.filter(
        ({ before, after }) => before.branch !== after.branch || (!after.branch && !isSameBranch(before, after)),
      );
      const commits = pairs.filter(
        ({ before, after }) => before.branch && isSameBranch(before, after) && before.commit !== after.commit,
      );
      const stashed = pairs.some(({ before, after }) => after.stashes.length > before.stashes.length);
      const dropped = pairs.flatMap((pair) => this.#droppedBy(pair));
      const deleted = deletedBranches(pairs);
      const { head, operation } = this.#repository(dir);
      if (switches.length + commits.length + dropped.length + deleted.length === 0 && !stashed && !operation) return [];
      const { landed } = this.#repository(dir);
      // A rebase leaves the branch only until it ends.
      const [first, last] = operation === 'rebase' ? [] : [switches[0]?.before, switches.at(-1)?.after];
      const hasCommits = commits.length > 0 || (last && isSameBranch(last, head) && last.commit !== landed);
      const earlier = commits.find(({ before }) => isSameBranch(before, head))?.before.commit;
      const reset =
        earlier &&
        head.commit === commits.at(-1)?.after.commit &&
        `\`git reset ${earlier.slice(0, 12)}\` moves ${nameOf(head)} back.`;
      const sentences = [
        operation &&
          `A git ${operation} has stopped half-way, and undo does not end it. \`git ${operation} --abort\` does.`,
        first &&
          last &&
          !isSameBranch(first, head) &&
          `The agent switched branch, from ${nameOf(first)} to ${nameOf(last)}. What the switch changed stays, and \`${switchTo(first)}\` goes back.`,
        hasCommits && 'The commits that the agent made or moved to stay.',
        earlier !== head.commit && reset,
        head.stashes.some((stash) => this.#ownStashes.has(stash)) && 'The agent’s git stash stays.',
        ...dropped.map(
          (stash) => `The agent dropped a git stash, and \`git stash store ${stash.slice(0, 12)}\` brings it back.`,
        ),
        ...deleted.map(
          ([name, commit]) =>
            `The agent deleted the branch ${name}, and \`${quote(['git', 'branch', name, commit.slice(0, 12)])}\` brings it back.`,
        ),
      ].filter(Boolean);
      return sentences.length > 0 ? [...(dirs.size > 1 ? [`In ${dir}:`] : []), ...sentences].join(' ') : [];
    });
  }
}
