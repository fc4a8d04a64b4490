import type { Binding, Command } from './commands/command';
import { run } from './commands/command';
import type { Dialog } from './dialogs/dialog';
import type { Dialogs } from './dialogs/dialogs';
import type { Focus } from './focus';
import type { TextBox } from './panes/pane';
import type { Picker } from './panes/sessions/picker';
import type { Key } from './screen/keys';
import type { Viewer } from './session/viewer';
import type { Shell } from './shell';
import type { StatusBar } from './status-bar';
import type { Typing } from './typing';

const RESULT_WAIT_MS = 16;

interface Needs {
  commands: readonly Command[];
  focus: Focus;
  typing: Typing;
  dialogs: Dialogs;
  status: StatusBar;
  picker: Picker;
  viewer: Viewer;
  shell: Shell;
}

function typeInto(box: TextBox | undefined, key: Key): void {
  if (!box) return;
  const before = box.editor.text;
  box.editor.handle(key);
  (box.editor.text === before ? box.onCaretMove : box.onInput)?.();
}

/** Takes keys in order. Keys typed ahead wait while the one before is still opening a dialog or moving the selection. */
export class Keyboard {
  readonly #keys: Key[] = [];
  /** The dialog that was on top when the command that is still running began. */
  #running?: { dialog: Dialog | undefined };
  #takenAt = 0;

  constructor(private readonly needs: Needs) {}

  /** The text box that has the keys. */
  get textBox(): TextBox | undefined {
    const dialog = this.needs.dialogs.top;
    return dialog
      ? dialog.input && { editor: dialog.input, onInput: dialog.onInput }
      : this.needs.focus.focused.textBox?.();
  }

  /** The bindings that apply now. Where two share a key, the first has it. */
  get bindings(): Binding[] {
    const { commands, dialogs, focus } = this.needs;
    const typed = this.textBox?.scope;
    const scopes = [
      ...(dialogs.top ? [] : typed ? [typed] : [...(focus.focused.keyScopes ?? [focus.pane]), 'panes']),
      'everywhere',
    ];
    const all = [...dialogs.bindings, ...scopes.flatMap((scope) => commands.filter((it) => it.scope === scope))];
    return all.filter((binding) => binding.keys && (binding.when?.() ?? true));
  }

  /** A key's effect is still to come, and should be painted without delay. */
  get isAwaitingResult(): boolean {
    return Date.now() - this.#takenAt < RESULT_WAIT_MS;
  }

  push(key: Key): void {
    if (this.#interrupts(key)) this.#keys.length = 0;
    this.#keys.push(key);
    this.drain();
  }

  drain(): void {
    for (let key = this.#keys[0]; key && this.#mayTake(key); key = this.#keys[0]) {
      this.#keys.shift();
      this.#take(key);
    }
  }

  #interrupts({ name }: Key): boolean {
    return name === 'ctrl+c' || (name === 'escape' && Boolean(this.needs.status.job?.isSlow));
  }

  #mayTake({ name, text }: Key): boolean {
    const { picker, status, dialogs } = this.needs;
    if (this.#interrupts({ name })) return true;
    const isWaitedFor = !status.job?.isLong && !dialogs.isAwaitingPause;
    if (this.#running && isWaitedFor && (!dialogs.top || dialogs.top === this.#running.dialog)) return false;
    return picker.isSettled || (picker.isSearching && (text !== undefined || name === 'backspace'));
  }

  #take(key: Key): void {
    const { picker, viewer, status, dialogs, typing, focus } = this.needs;
    this.#takenAt = Date.now();
    picker.hold();
    // A run of arrow keys need not open each session that it passes.
    if (key.name !== 'up' && key.name !== 'down') viewer.previewSelection();
    status.message = undefined;
    if (dialogs.top?.intercept?.(key)) return;
    const box = this.textBox;
    const binding =
      box && key.text !== undefined ? undefined : this.bindings.find(({ keys }) => keys?.includes(key.name));
    typing.noteKey(key, box !== undefined);
    // A dialog that intercepts keys has told text from answers itself.
    if (dialogs.top && !dialogs.top.intercept && !box && this.#isStray(key, binding)) {
      typing.noteStray();
      if (key.text !== undefined) typeInto(focus.focused.textBox?.(), key);
    } else if (binding) this.#run(binding);
    else typeInto(box, key);
  }

  /** Whether a key over a dialog is part of a sentence, whose `y` or Enter must not agree to it. */
  #isStray({ name, text }: Key, binding: Binding | undefined): boolean {
    if (this.needs.typing.isStraying) return text !== undefined || name === 'enter';
    return text !== undefined && name !== 'paste' && !binding;
  }

  #run(binding: Binding): void {
    const { status, dialogs, shell } = this.needs;
    const running = { dialog: dialogs.top };
    const pending = run(status, binding);
    if (pending) this.#running = running;
    void pending?.then(() => {
      if (this.#running === running) this.#running = undefined;
      shell.requestPaint();
    });
  }
}
