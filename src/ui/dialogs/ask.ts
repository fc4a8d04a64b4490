import type { Passage } from '../../sessions/blocks';
import type { App } from '../app';
import { Editor } from '../text/editor';
import { bodyOf, type Dialog, DialogList, type ListLine, wasShown } from './dialog';

/** Opens a dialog whose bindings may give an answer. Closing it in any other way answers undefined. */
export async function awaitAnswer<T>(app: App, make: (answer: (value: T) => void) => Dialog): Promise<T | undefined> {
  while (app.prompting.typingPause > 0) await new Promise((resolve) => setTimeout(resolve, app.prompting.typingPause));
  return new Promise((resolve) => {
    const dialog = make((value) => {
      resolve(value);
      app.closeDialog(dialog);
    });
    const { onClose } = dialog;
    dialog.onClose = () => {
      onClose?.();
      resolve(undefined);
    };
    app.openDialog(dialog);
  });
}

export const askText = (app: App, title: string, placeholder: string, initial = ''): Promise<string | undefined> =>
  awaitAnswer(app, (answer) => {
    const input = new Editor();
    input.set(initial);
    return {
      title,
      input,
      placeholder,
      isSmall: true,
      bindings: [{ keys: ['enter'], label: 'go', run: () => answer(input.text) }],
    };
  });

/** Only `y` agrees, so that an Enter typed ahead cannot. Nor can a `y` that was typed ahead for the prompt. */
export async function confirm(app: App, title: string, label: string, ...passages: Passage[]): Promise<boolean> {
  const mayAnswer = ({ dialog, focus }: App) => focus !== 'prompt' || Boolean(dialog && wasShown(dialog));
  const answer = await awaitAnswer<boolean>(app, (give) => ({
    title,
    body: bodyOf(...passages),
    isSmall: true,
    bindings: [
      { keys: ['y'], label, when: mayAnswer, run: () => give(true) },
      { keys: ['n'], label: 'no', when: mayAnswer, run: () => give(false) },
    ],
  }));
  return answer === true;
}

export const choose = <T>(
  app: App,
  title: string,
  items: readonly T[],
  lineOf: (item: T) => ListLine,
): Promise<T | undefined> =>
  awaitAnswer(app, (answer) => {
    const list = new DialogList(items, lineOf);
    return {
      title,
      list,
      isSmall: true,
      bindings: [
        { keys: ['enter'], label: 'choose', when: () => items.length > 0, run: () => answer(list.selected as T) },
      ],
    };
  });
