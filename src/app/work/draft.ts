import type { Price } from '../../references/reference';
import type { ListLine } from '../dialog';
import { Editor } from '../editor';
import { ListPosition } from '../list-position';

export interface Completion {
  line: ListLine;
  /** What replaces the text from `from` up to the caret. */
  insert: string;
  from: number;
  isCommand: boolean;
}

/** The prompt that is being written for one session. */
export class Draft {
  readonly editor = new Editor(true);
  completions: Completion[] = [];
  readonly position = new ListPosition();
  /** The completions are those of earlier text, until `completed` resolves. */
  isCompleting = false;
  completed?: Promise<void>;
  /** The user has moved among the completions. */
  hasChosen = false;
  price?: Price;
  #undone?: string;
  /** While an earlier prompt is shown: how far back it is, and what was being written. */
  recalled?: { steps: number; own: string };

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
