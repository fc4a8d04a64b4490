import { setTimeout as sleep } from 'node:timers/promises';
import type { Passage } from '../../sessions/passages';
import type { Binding } from '../commands/command';
import type { Focus } from '../focus';
import { Editor } from '../text/editor';
import { FAR } from '../text/scroll';
import type { Typing } from '../typing';
import type { Dialog, ListLine } from './dialog';
import { bodyOf, DialogList, moveIn, scrollDialog, wasShown } from './dialog';

/** The open dialogs. Only the one on top is drawn, and it has the keys. */
export class Dialogs {
  readonly #stack: Dialog[] = [];
  #awaitingPause = 0;

  constructor(
    private readonly focus: Focus,
    private readonly typing: Typing,
    private readonly onChange: () => void,
  ) {}

  get top(): Dialog | undefined {
    return this.#stack.at(-1);
  }

  /** A dialog will open once the user stops typing. */
  get isAwaitingPause(): boolean {
    return this.#awaitingPause > 0;
  }

  open(dialog: Dialog): void {
    this.#stack.push(dialog);
    this.onChange();
  }

  close(dialog = this.top): void {
    if (!dialog || !this.#stack.includes(dialog)) return;
    this.#stack.splice(this.#stack.indexOf(dialog), 1);
    dialog.onClose?.();
    this.onChange();
  }

  closeAll(): void {
    while (this.top) this.close();
  }

  /** The top dialog's own, and then those that every dialog has. Where it has a text box, letters never reach these. */
  get bindings(): Binding[] {
    const dialog = this.top;
    if (!dialog) return [];
    const page = (direction: number) => () =>
      dialog.body
        ? scrollDialog(dialog, direction * Math.max(1, (dialog.viewport?.height ?? 0) - 1))
        : moveIn(dialog, direction * (dialog.list?.position.visible ?? 1));
    const hasNoInput = () => !dialog.input;
    const scrolls = dialog.body && (!dialog.isSmall || dialog.shown === 'start');
    return [
      ...(dialog.bindings ?? []),
      { keys: ['up', 'k', 'ctrl+p'], run: () => moveIn(dialog, -1) },
      { keys: ['down', 'j', 'ctrl+n'], run: () => moveIn(dialog, 1) },
      { keys: ['pageup'], run: page(-1) },
      { keys: ['pagedown', ' '], label: scrolls ? 'scroll' : undefined, run: page(1) },
      { keys: ['home', 'g'], when: hasNoInput, run: () => moveIn(dialog, -FAR) },
      { keys: ['end', 'G'], when: hasNoInput, run: () => moveIn(dialog, FAR) },
      { keys: ['escape', 'q', 'ctrl+c'], label: 'close', run: () => this.close() },
    ];
  }

  /** Opens a dialog whose bindings may give an answer. Closing it in any other way answers undefined. */
  async ask<T>(make: (answer: (value: T) => void) => Dialog): Promise<T | undefined> {
    this.#awaitingPause++;
    this.onChange();
    while (this.typing.pause > 0) await sleep(this.typing.pause);
    this.#awaitingPause--;
    return new Promise((resolve) => {
      const dialog = make((value) => {
        resolve(value);
        this.close(dialog);
      });
      const { onClose } = dialog;
      dialog.onClose = () => {
        onClose?.();
        resolve(undefined);
      };
      this.open(dialog);
    });
  }

  askText(title: string, placeholder: string, initial = ''): Promise<string | undefined> {
    const input = new Editor();
    input.set(initial);
    return this.ask((answer) => ({
      title,
      input,
      placeholder,
      isSmall: true,
      bindings: [{ keys: ['enter'], label: 'go', run: () => answer(input.text) }],
    }));
  }

  /** Only `y` agrees, so that an Enter typed ahead cannot. Nor can a `y` that was typed ahead for the prompt. */
  askYesOrNo(title: string, passage: Passage, yes: string, no = 'no'): Promise<boolean | undefined> {
    const mayAnswer = () => this.focus.pane !== 'prompt' || Boolean(this.top && wasShown(this.top));
    return this.ask((answer) => ({
      title,
      body: bodyOf(passage),
      isSmall: true,
      bindings: [
        { keys: ['y'], label: yes, when: mayAnswer, run: () => answer(true) },
        { keys: ['n'], label: no, when: mayAnswer, run: () => answer(false) },
      ],
    }));
  }

  async confirm(title: string, yes: string, passage: Passage): Promise<boolean> {
    return (await this.askYesOrNo(title, passage, yes)) === true;
  }

  choose<T>(title: string, items: readonly T[], lineOf: (item: T) => ListLine): Promise<T | undefined> {
    const list = new DialogList(items, lineOf);
    return this.ask((answer) => ({
      title,
      list,
      isSmall: true,
      bindings: [
        { keys: ['enter'], label: 'choose', when: () => items.length > 0, run: () => answer(list.selected as T) },
      ],
    }));
  }
}
