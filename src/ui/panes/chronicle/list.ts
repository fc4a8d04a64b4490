import type { FileTotals, TurnActivity } from '../../../store/index/chronicle';
import type { Change, FinishedCall, Turn } from '../../../store/index/fold';
import type { IndexClient } from '../../session/index-client';
import { perSession } from '../../session/open-session';
import { ListPosition } from '../../text/scroll';

export type ChronicleItem =
  | { kind: 'file'; file: FileTotals }
  | { kind: 'turn'; turn: number; prompt?: Turn }
  | { kind: 'change'; change: Change }
  | { kind: 'command'; command: FinishedCall }
  | { kind: 'caveat' };

export const MAKERS = { tool: '', agent: 'by a sub-agent', shell: 'by a command' };

function identityOf(item: ChronicleItem | undefined): unknown {
  if (item?.kind === 'file') return item.file.path;
  if (item?.kind === 'change') return `${item.change.turn} ${item.change.path}`;
  return item?.kind === 'command' ? item.command.offset : item?.kind === 'turn' && `turn ${item.turn}`;
}

const byFile = (files: readonly FileTotals[]): ChronicleItem[] =>
  files.toSorted((a, b) => b.lastTurn - a.lastTurn).map((file) => ({ kind: 'file', file }));

const byTurn = (activity: readonly TurnActivity[]): ChronicleItem[] =>
  activity
    .toReversed()
    .flatMap(({ turn, prompt, changes, commands }): ChronicleItem[] => [
      { kind: 'turn', turn, prompt },
      ...changes.map((change) => ({ kind: 'change', change }) as const),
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
      const selected = this.position.index > 0 && identityOf(this.#items[this.position.index]);
      this.#items = this.isByTurn ? byTurn(activity ?? []) : byFile(files ?? []);
      this.#builtFrom = from;
      if (selected)
        this.position.index = Math.max(
          0,
          this.#items.findIndex((item) => identityOf(item) === selected),
        );
    }
    return this.#items;
  }

  get selected(): ChronicleItem | undefined {
    return this.items[this.position.index];
  }
}

export const chronicleOf = perSession(({ index }) => new ChronicleList(index));
