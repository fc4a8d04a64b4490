import { splitParts } from '../../base/text/parts';
import type { Marked, Role } from '../../base/text/roles';
import type { Entry, EntryOf, ToolCall } from '../../events/entry';
import type { Passage } from '../../sessions/passages';
import type { SessionCosts } from '../panes/usage/figures';
import type { Highlight } from './markdown';

export interface CallBody {
  kind: 'call';
  call?: ToolCall;
  result?: EntryOf<'callEnd'>;
  /** How far a call with no result has come. `over` is one that will get none, and `unread` one whose result is further on. */
  stage: 'asked' | 'permission' | 'running' | 'over' | 'unread';
  /** When it began to run. */
  since?: number;
}

export type BlockBody =
  /** `isFirst` marks the part that begins its message. */
  | ({ kind: 'text' | 'prompt'; isFirst: boolean } & Passage)
  | CallBody
  /** On a line that folds, `detail` follows the text and `remark` stands at the right. `steps` are a sub-agent's. */
  | { kind: 'line'; text: string; role: Role; mark: string; detail?: string; remark?: Marked[]; steps?: number }
  | { kind: 'rule'; text: string };

/** The unit of scrolling and selecting. Laying one out takes a bounded time. */
export type Block = BlockBody & {
  key: string;
  /** What it belongs to, where its kind does not say. `run` is the row of several reads and searches. */
  tag?: 'call' | 'run' | 'agent' | 'reasoning' | 'attachment' | 'answer' | 'queued' | 'streaming';
  /** The entries that it shows. */
  entries: Entry[];
  depth: number;
  /** Absent on a block that does not fold. */
  isOpen?: boolean;
};

export const passageBlocks = (
  key: string,
  passage: Passage,
  { depth = 0, entries = [], tag, kind }: Partial<Pick<Block, 'depth' | 'entries' | 'tag'>> & { kind?: 'prompt' } = {},
): Block[] =>
  splitParts(passage.text, passage.format).map((text, part) => ({
    ...passage,
    kind: kind ?? 'text',
    text,
    isFirst: part === 0,
    key: `${key}.${part}`,
    depth,
    entries,
    tag,
  }));

/** What a block's rows depend on, besides the block. */
export interface BlockContext {
  width: number;
  cwd: string;
  /** An open call may still finish. */
  isLive: boolean;
  now: number;
  turnAt(offset: number): number | undefined;
  costs?: SessionCosts;
  highlight: Highlight;
  /** The end of what each running command has printed, by its call's id. */
  outputs: Readonly<Record<string, string>>;
}
