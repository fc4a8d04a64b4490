import type { FileTotals, TurnActivity } from '../../../store/index/chronicle';
import { changedFiles } from '../../../store/index/chronicle';
import type { FinishedCall, Turn } from '../../../store/index/fold';
import type { IndexClient } from '../../session/index-client';
import { perSession } from '../../session/open-session';
import { ListPosition } from '../../text/scroll';
import type { DiffScope } from '../diff/review';

export type ChronicleItem =
  /** With `turn`, what that turn did to the file. */
  | { kind: 'file'; file: FileTotals; turn?: number; maker?: string }
  | { kind: 'turn'; turn: number; prompt?: Turn; changes: number }
  | { kind: 'command'; command: FinishedCall }
  | { kind: 'caveat' };

const MAKERS = { tool: '', agent: 'by a sub-agent', shell: 'by a command' };

function identityOf(item: ChronicleItem | undefined): unknown {
  if (item?.kind === 'file') return `${item.turn} ${item.file.path}`;
  return item?.kind === 'command' ? item.command.offset : item?.kind === 'turn' && `turn ${item.turn}`;
}

const byFile = (files: readonly FileTotals[]): ChronicleItem[] =>
  files.toSorted((a, b) => b.lastTurn - a.lastTurn).map((file) => ({ kind: 'file', file }));

const byTurn = (activity: readonly TurnActivity[]): ChronicleItem[] =>
  activity
    .toReversed()
    .flatMap(({ turn, prompt, changes, commands }): ChronicleItem[] => [
      { kind: 'turn', turn, prompt, changes: changes.length },
      ...changedFiles(changes).map(
        (file) => ({ kind: 'file', file, turn, maker: MAKERS[file.changes[0]?.by ?? 'tool'] }) as const,
      ),
      ...commands.map((command) => ({ kind: 'command', command }) as const),
      ...(commands.length > 0 ? [{ kind: 'caveat' } as const] : []),
    ]);

/** The chronicle pane's rows, newest first, by file or by turn. */
export class ChronicleList {
  isByTurn = false;
  readonly position = new ListPosition();
  #items: ChronicleItem[] = [];
  #builtFrom?: unknown;

  constructor(private readonly index: IndexClient) {}

  toggleByTurn(): void {
    this.isByTurn = !this.isByTurn;
    this.position.index = 0;
    this.index.want('activity', this.isByTurn);
  }

  get isReady(): boolean {
    return (this.isByTurn ? this.index.activity : this.index.files) !== undefined;
  }

  get items(): ChronicleItem[] {
    const { activity, files } = this.index;
    const from = this.isByTurn ? activity : files;
    if (from !== this.#builtFrom) {
      const selected = identityOf(this.#items[this.position.index]);
      this.#items = this.isByTurn ? byTurn(activity ?? []) : byFile(files ?? []);
      this.#builtFrom = from;
      if (this.isHeld || this.position.index > 0)
        this.position.index = Math.max(
          0,
          this.#items.findIndex((item) => identityOf(item) === selected),
        );
    }
    return this.#items;
  }

  /** Someone is reading the selection's diff, so a newer change must not take its place at the top. */
  isHeld = false;

  get selected(): ChronicleItem | undefined {
    return this.items[this.position.index];
  }

  /** The diff that the selection stands for, if any, and what changes when that does. */
  get diffScope(): { scope: DiffScope; version: unknown } | undefined {
    const item = this.selected;
    if (item?.kind === 'turn')
      return item.changes > 0 ? { scope: { turn: item.turn }, version: item.changes } : undefined;
    if (item?.kind !== 'file') return undefined;
    const { path, added, removed, lastTurn, kind } = item.file;
    return { scope: { path, turn: item.turn }, version: [added, removed, lastTurn, kind] };
  }

  /** Where a turn or a command is in the log. */
  get selectedOffset(): number | undefined {
    const item = this.selected;
    return item?.kind === 'command' ? item.command.offset : item?.kind === 'turn' ? item.prompt?.offset : undefined;
  }
}

export const chronicleOf = perSession(({ index }) => new ChronicleList(index));
