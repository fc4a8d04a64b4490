import type { Price } from '../../../agent/references/reference';
import type { ListLine } from '../../dialogs/dialog';
import type { Viewer } from '../../session/viewer';
import { Editor } from '../../text/editor';
import { ListPosition } from '../../text/scroll';

export interface Suggestion {
  line: ListLine;
  /** What replaces the text between `from` and `to`. */
  insert: string;
  from: number;
  to: number;
  isCommand: boolean;
}

/** The prompt that is being written for one session. */
export class Draft {
  readonly editor = new Editor(true);
  completions: Suggestion[] = [];
  readonly position = new ListPosition();
  /** The completions are those of earlier text, until `completed` resolves. */
  isCompleting = false;
  completed?: Promise<void>;
  /** The user has moved among the completions. */
  hasChosen = false;
  price?: Price;
  /** What the user should know before the first prompt is sent. */
  caution?: string;
  /** What Ctrl+C has just cleared. A second Ctrl+C quits, and must not take it along. */
  cleared?: string;
  #undone?: string;
  /** What was being written when an earlier prompt took its place. */
  #setAside: string[] = [];
  /** While an earlier prompt is shown: how far back it is, and what was being written. */
  recalled?: { steps: number; own: string };

  /** All that was written here and not sent. */
  get unsent(): string[] {
    return [...this.#setAside, this.recalled?.own ?? '', this.cleared ?? '', this.editor.text];
  }

  /** The text has been edited, so it is the user's own, also if it began as an earlier prompt. */
  noteEdit(): void {
    if (this.recalled?.own) this.#setAside.push(this.recalled.own);
    this.recalled = this.cleared = undefined;
  }

  /** Takes out text that was sent. What has been typed since stays, and what was set aside comes back. */
  removeSent(text: string): void {
    this.noteEdit();
    this.editor.set(this.editor.text.replace(text, '').trimStart());
    for (const own of this.#setAside.splice(0).reverse()) this.restore(own);
    this.price = undefined;
  }

  /** Puts text back without losing what has been typed since. */
  restore(text: string): void {
    this.editor.set([text, this.editor.text].filter(Boolean).join('\n\n'));
  }

  /** Puts back the prompt of a turn that was undone, in place of that of the undo before if it is untouched. */
  restoreUndone(text: string): void {
    if (this.editor.text === this.#undone) this.editor.set('');
    const wasEmpty = this.editor.text === '';
    this.restore(text);
    this.#undone = wasEmpty ? this.editor.text : undefined;
  }
}

/** A draft for each session that has been written in. */
export class Drafts {
  readonly #byId = new Map<string, Draft>();

  constructor(private readonly viewer: Viewer) {}

  get shown(): Draft {
    return this.of(this.viewer.session?.ref.id ?? '');
  }

  of(id: string): Draft {
    if (!this.#byId.has(id)) this.#byId.set(id, new Draft());
    return this.#byId.get(id) as Draft;
  }

  get unsent(): { id: string; text: string }[] {
    return [...this.#byId].flatMap(([id, draft]) => draft.unsent.map((text) => ({ id, text })));
  }
}
