import type { Answer, Question } from '../../agent/engine';
import type { Runner } from '../../agent/runner';
import type { App } from '../app';
import { bodyOf, type Dialog, diff, plain } from '../dialog';

/** Shows the question of the session that the user is working in. */
export class QuestionDialogs {
  #shown?: { question: Question; dialog: Dialog };
  #timer?: NodeJS.Timeout;

  constructor(private readonly app: App) {}

  sync(runner: Runner | undefined): void {
    const { app } = this;
    const question = app.focus === 'picker' ? undefined : runner?.state.question;
    if (this.#shown && this.#shown.question !== question) app.closeDialog(this.#shown.dialog);
    if (!runner || !question || app.dialog) return;
    const wait = app.work.typingPause;
    clearTimeout(this.#timer);
    if (wait > 0) this.#timer = setTimeout(app.changed, wait);
    else this.#open(runner, question);
  }

  #open(runner: Runner, question: Question): void {
    const { app } = this;
    const { title, command, detail, kind } = question;
    const answer = (given: Answer) => () => {
      runner.answer(given);
      app.closeDialog(dialog);
    };
    const passages = [
      command && plain(`$ ${command}`, 'tool'),
      question.diff && diff(question.diff),
      detail && plain(detail),
    ].filter((passage) => !!passage);
    const dialog: Dialog = {
      title,
      isSmall: true,
      note: question.covers && `a allows ${question.covers}`,
      body: bodyOf(...(passages.length > 0 ? passages : [plain(title)])),
      bindings: [
        { keys: ['y'], label: kind === 'send' ? 'yes' : 'once', run: answer('once') },
        { keys: ['a'], label: 'for this session', when: () => kind !== 'send', run: answer('session') },
        { keys: ['n'], label: 'no', run: answer('no') },
        { keys: ['tab'], label: 'later', run: () => app.focusOn('picker', false) },
        { keys: ['escape', 'ctrl+c'], label: 'cancel the turn', run: () => app.work.cancel() },
        { keys: ['q'], run: () => {} },
      ],
      onClose: () => {
        this.#shown = undefined;
      },
    };
    this.#shown = { question, dialog };
    app.openDialog(dialog);
  }
}
