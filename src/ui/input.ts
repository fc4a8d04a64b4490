import type { App, Pane } from './app';
import { type Binding, type KeyScope, run } from './commands/command';
import { moveBy } from './commands/navigation';
import { COMMANDS } from './commands/table';
import type { Dialog } from './dialogs/dialog';
import { dialogBindings } from './dialogs/keys';
import type { Key, Mouse } from './screen/keys';
import type { Editor } from './text/editor';

const WHEEL_ROWS = 3;
const RESULT_WAIT_MS = 16;

function scopesOf(app: App): KeyScope[] {
  if (app.picker.isSearching) return ['filter', 'everywhere'];
  return app.focus === 'prompt' ? ['prompt', 'everywhere'] : [app.focus, 'panes', 'everywhere'];
}

/** The bindings that apply now. Where two share a key, the first has it. */
export function activeBindings(app: App): Binding[] {
  const inScope = (scope: KeyScope) => COMMANDS.filter((command) => command.scope === scope);
  const bindings = app.dialog
    ? [...dialogBindings(app.dialog), ...inScope('everywhere')]
    : scopesOf(app).flatMap(inScope);
  return bindings.filter((binding) => binding.keys && (binding.when?.(app) ?? true));
}

/** The text box that has the keys, and what to do when its text changes. */
export function activeEditor(app: App): { editor: Editor; onInput(): void } | undefined {
  const { dialog, picker, prompting } = app;
  if (dialog) return dialog.input && { editor: dialog.input, onInput: () => dialog.onInput?.() };
  if (picker.isSearching)
    return { editor: picker.search, onInput: () => picker.setFilter({ query: picker.search.text }) };
  return app.focus === 'prompt' ? { editor: prompting.draft.editor, onInput: () => prompting.onInput() } : undefined;
}

/** Takes keys in order. Keys typed ahead wait while the one before is still opening a dialog or moving the selection. */
export class KeyQueue {
  readonly #keys: Key[] = [];
  /** The dialog that was on top when the command that is still running began. */
  #running?: { dialog: Dialog | undefined };

  #takenAt = 0;

  constructor(private readonly app: App) {}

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
    return name === 'ctrl+c' || (name === 'escape' && Boolean(this.app.job?.isSlow));
  }

  #mayTake({ name, text }: Key): boolean {
    const { picker, job, dialog } = this.app;
    if (this.#interrupts({ name })) return true;
    if (this.#running && !job?.isLong && (!dialog || dialog === this.#running.dialog)) return false;
    return picker.isSettled || (picker.isSearching && (text !== undefined || name === 'backspace'));
  }

  #take(key: Key): void {
    const { app } = this;
    this.#takenAt = Date.now();
    app.picker.hold();
    // A run of arrow keys need not open each session that it passes.
    if (key.name !== 'up' && key.name !== 'down') app.previewSelection();
    app.message = undefined;
    if (app.dialog?.intercept?.(key)) return;
    const box = activeEditor(app);
    const binding =
      box && key.text !== undefined ? undefined : activeBindings(app).find(({ keys }) => keys?.includes(key.name));
    app.prompting.noteKey(key, box !== undefined);
    if (binding) {
      const running = { dialog: app.dialog };
      const pending = run(app, binding);
      if (pending) this.#running = running;
      void pending?.then(() => {
        if (this.#running === running) this.#running = undefined;
        app.changed();
      });
    } else if (box) {
      const before = box.editor.text;
      box.editor.handle(key);
      if (box.editor.text !== before) box.onInput();
      else if (box.editor === app.prompting.draft.editor) app.prompting.draft.completions = [];
    }
  }
}

/** `row` counts the pane's own rows: sessions in the picker, and lines elsewhere. */
export function onMouse(app: App, { action }: Mouse, target: { pane: Pane | 'dialog'; row: number } | undefined): void {
  const { session, picker, dialog } = app;
  if (!target || !picker.isSettled || (dialog && target.pane !== 'dialog' && action === 'click')) return;
  const { pane, row } = target;
  if (action !== 'click') {
    const direction = action === 'wheel-up' ? -1 : 1;
    if (pane === 'conversation' && !dialog) session?.conversation.scroll(direction * WHEEL_ROWS);
    // The wheel over the picker must not take the session from under someone who is working in it.
    else if (dialog || pane !== 'picker' || app.focus === 'picker') moveBy(app, dialog ? 'dialog' : pane, direction);
    return;
  }
  const wasFocused = app.focus === pane;
  if (pane !== 'dialog' && (session || pane === 'picker')) app.focusOn(pane);
  if (pane === 'picker' && row < 0) picker.isSearching = true;
  if (row < 0) return;
  const position = {
    picker: picker.position,
    dialog: dialog?.list?.position,
    gauge: session?.heaviestPosition,
    chronicle: session?.chronicle.position,
  }[pane as string];
  if (position) moveBy(app, pane, position.top + row - position.index);
  const block = pane === 'conversation' ? session?.conversation.blockAtRow(row) : undefined;
  if (!session || block === undefined) return;
  const { conversation } = session;
  const isSecondClick = wasFocused && conversation.selected === block;
  conversation.select(block);
  if (isSecondClick && conversation.selectedBlock?.isOpen !== undefined) conversation.toggleFold();
}
