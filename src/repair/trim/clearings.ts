/** What the model is told in place of what a trim takes out. */
import { formatBytes, plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { hasFailed } from '../../events/calls';
import type { Attachment, Entry, EntryOf } from '../../events/entry';
import type { Clearing } from '../../events/trimmed';
import type { ContextItem } from '../../store/index/context';
import { modelMessageOf } from '../../store/index/messages';

/** What to take out of one message of the window. */
export interface Cut {
  item: ContextItem;
  /** `all` leaves only a note of a result and its images. `ends` keeps the start and the end of a text. */
  text?: 'all' | 'ends';
  /** By position, among those that are still sent. */
  attachments: readonly number[];
}

export type Trimmable = EntryOf<'prompt' | 'callEnd'>;

export const KEPT_CHARACTERS = 2000;
const LABEL_LENGTH = 50;

export const isTrimmable = (entry: Entry | undefined): entry is Trimmable =>
  entry?.kind === 'prompt' || entry?.kind === 'callEnd';

/** The text and the attachments of an entry that the model gets now. */
export function sentOf(entry: Trimmable): { text: string; attachments: Attachment[] } {
  if (entry.trimmed) return entry.trimmed;
  return entry.kind === 'prompt'
    ? { text: entry.sent, attachments: entry.attachments }
    : { text: entry.text, attachments: entry.images };
}

function resultNote(result: EntryOf<'callEnd'>, label: string): string {
  const size = plural(result.text.trimEnd().split('\n').length, 'line');
  const outcome = result.exitCode ? `, exit code ${result.exitCode}` : hasFailed(result) ? ', failed' : '';
  return `[Result cleared: ${oneLine(label, LABEL_LENGTH)}, ${size}${outcome}]`;
}

function endsOf(text: string): string {
  const note = `[Cleared: the middle of this text of ${formatBytes(Buffer.byteLength(text))}]`;
  const ends = `${text.slice(0, KEPT_CHARACTERS)}\n${note}\n${text.slice(-KEPT_CHARACTERS)}`.toWellFormed();
  return ends.length < text.length - KEPT_CHARACTERS ? ends : text;
}

/** Undefined if the cut would take nothing out. `label` names the call of a result. */
export function clearingOf(entry: Trimmable, cut: Cut, label: string): Clearing | undefined {
  const sent = sentOf(entry);
  const isCut = (at: number) => cut.text === 'all' || cut.attachments.includes(at);
  const gone = sent.attachments.filter((_, at) => isCut(at));
  const shorter =
    cut.text === 'all' && entry.kind === 'callEnd' ? resultNote(entry, label) : cut.text && endsOf(sent.text);
  const text = shorter && shorter.length < sent.text.length ? shorter : sent.text;
  if (text === sent.text && gone.length === 0) return undefined;
  const names = gone.map(({ name }) => oneLine(name, LABEL_LENGTH)).join(', ');
  return {
    text: gone.length > 0 ? `${text}\n[No longer attached: ${names}]` : text,
    kept: [...sent.attachments.keys()].filter((at) => !isCut(at)),
  };
}

/** The message that the model gets once an entry has been cleared. */
export function clearedMessage(entry: Trimmable, { text, kept }: Clearing) {
  const attachments = sentOf(entry).attachments.filter((_, at) => kept.includes(at));
  return modelMessageOf({ ...entry, trimmed: { text, attachments, savings: [] } });
}
