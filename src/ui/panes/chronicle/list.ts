import { activityByTurn, type ChangedFile } from '../../../store/index/chronicle';
import type { Change, ShellCommand } from '../../../store/index/digest';
import type { SessionIndex } from '../../session/session-index';
import { ListPosition } from '../../text/scroll';

export type ChronicleItem =
  | { kind: 'file'; file: ChangedFile }
  | { kind: 'turn'; turn: number }
  | { kind: 'change'; change: Change }
  | { kind: 'command'; command: ShellCommand }
  | { kind: 'caveat' };

const lastTurnOf = (file: ChangedFile) => file.changes.at(-1)?.turn ?? 0;

function identityOf(item: ChronicleItem | undefined): unknown {
  if (item?.kind === 'file') return item.file.path;
  if (item?.kind === 'change') return item.change;
  return item?.kind === 'command' ? item.command : item?.kind === 'turn' && item.turn;
}

/** The chronicle pane's rows, newest first, by file or by turn. */
export class ChronicleList {
  isByTurn = false;
  readonly position = new ListPosition();
  #items: ChronicleItem[] = [];
  #builtFrom = '';

  constructor(private readonly index: SessionIndex) {}

  get items(): ChronicleItem[] {
    const from = `${this.index.version} ${this.index.isReady} ${this.isByTurn}`;
    if (from !== this.#builtFrom) {
      const selected = this.position.index > 0 && identityOf(this.#items[this.position.index]);
      this.#items = this.index.isReady ? this.#build() : [];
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

  #build(): ChronicleItem[] {
    const { chronicle, digest, shellChanges } = this.index;
    if (!this.isByTurn)
      return chronicle.files.toSorted((a, b) => lastTurnOf(b) - lastTurnOf(a)).map((file) => ({ kind: 'file', file }));
    const items: ChronicleItem[] = [];
    for (const { turn, changes, commands } of activityByTurn(
      [...digest.changes, ...shellChanges],
      digest.commands,
    ).reverse()) {
      items.push({ kind: 'turn', turn });
      for (const change of changes) items.push({ kind: 'change', change });
      for (const command of commands) items.push({ kind: 'command', command });
      if (commands.length > 0) items.push({ kind: 'caveat' });
    }
    return items;
  }
}
