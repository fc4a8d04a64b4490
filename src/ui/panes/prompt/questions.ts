import { type Answer, isPermission, type Question } from '../../../agent/engine';
import type { Runner } from '../../../agent/runner';
import { oneLine, visible, visibleLine } from '../../../base/text/inert';
import { textWidth } from '../../../base/text/width';
import type { Passage } from '../../../sessions/passages';
import type { Binding } from '../../commands/command';
import { isCommandLine } from '../../commands/command';
import { bodyOf, type Dialog, diff, plain, wasShown } from '../../dialogs/dialog';
import type { Dialogs } from '../../dialogs/dialogs';
import { smallWidth } from '../../dialogs/draw';
import type { Focus } from '../../focus';
import type { Key } from '../../screen/keys';
import type { Shell } from '../../shell';
import type { StatusBar } from '../../status-bar';
import type { Typing } from '../../typing';
import type { Composer } from './composer';
import type { Drafts } from './draft';
import { askForm, describeFields, offeredBy } from './form';

/** For this long, the user may not have noticed that a question has gone. */
const NOTICE_MS = 1000;
/** The next letter of a word comes within this time. */
const NEXT_LETTER_MS = 400;

/** Padding is counted, so that it cannot push the rest out of sight. A line's end is marked, to tell it from a wrap. */
const commandText = (command: string) =>
  visible(command)
    .replace(/\n(?:[ \t]*\n){3,}/g, (gap) => `\n⟨${gap.split('\n').length - 2} blank lines⟩\n`)
    .replace(/[ \t]{40,}/g, (gap) => ` ⟨${gap.length} blanks⟩ `)
    .replaceAll('\n', '↵\n');

/** All that the question holds. The title is repeated if the border has no room for it. */
function passagesOf(question: Question, titleColumns: number): Passage[] {
  const { title, command, diff: lines, detail } = question;
  const fields = describeFields(question);
  const passages = [
    command && plain(`$ ${commandText(command)}`, 'tool'),
    lines && diff(lines.map(visible)),
    detail && plain(visible(detail)),
    fields && plain(fields, 'key'),
  ].filter((passage) => !!passage);
  const heading = visibleLine(title);
  return passages.length === 0 || textWidth(heading) > titleColumns ? [plain(heading), ...passages] : passages;
}

/** Whether a key shows that the user is writing a prompt, so that a later letter of it must not answer the question. */
function isTyping({ name, text }: Key, dialog: Dialog, heldLetter: string | undefined): boolean {
  if (text === undefined || name === 'paste') return false;
  if (heldLetter) return text !== heldLetter;
  if (name !== 'q' && dialog.bindings?.some(({ keys }) => keys?.includes(name))) return false;
  const scrolls = dialog.shown !== 'end' || Boolean(dialog.top);
  return !(scrolls && /^[jkgG ]$/.test(text));
}

export interface QuestionNeeds {
  focus: Focus;
  typing: Typing;
  dialogs: Dialogs;
  status: StatusBar;
  shell: Shell;
}

/** Shows the question of the session that the user is working in. */
export class QuestionDialogs {
  #shown?: { question: Question; dialog: Dialog };
  #timer?: NodeJS.Timeout;
  /** When a question was last answered somewhere else while it was shown here. */
  #takenAt = 0;

  constructor(
    private readonly needs: QuestionNeeds,
    private readonly drafts: Drafts,
    private readonly composer: Composer,
  ) {}

  sync(runner: Runner | undefined): void {
    const { focus, dialogs, typing, shell } = this.needs;
    const question = focus.isBrowsing ? undefined : runner?.state.question;
    if (this.#shown && this.#shown.question !== question) {
      if (this.#shown.question.id && !focus.isBrowsing) this.#takenAt = Date.now();
      dialogs.close(this.#shown.dialog);
    }
    if (!runner || !question || dialogs.top) return;
    const wait = typing.pause;
    clearTimeout(this.#timer);
    if (wait > 0) this.#timer = setTimeout(shell.requestPaint, wait);
    else this.#open(runner, question);
  }

  #open(runner: Runner, question: Question): void {
    const { focus, dialogs, typing, status, shell } = this.needs;
    const { title, covers, kind } = question;
    let held: { letter: string; timer: NodeJS.Timeout } | undefined;
    // In the prompt an answer's letter may begin a word, so it counts only once no other has followed. One that allows
    // for the whole session waits like that anywhere.
    const answer = (letter: string, given: Answer | 'why') => () => {
      // This key was meant for the question that has just gone.
      if (Date.now() - this.#takenAt < NOTICE_MS) return;
      const give = () => {
        if (given === 'why') return void this.#answerInWords(runner, question, dialog).catch(status.fail);
        runner.answer(given, question);
        dialogs.close(dialog);
      };
      if (focus.pane !== 'prompt' && given !== 'session') return give();
      held ??= { letter, timer: setTimeout(give, NEXT_LETTER_MS) };
    };
    const isOfTool = () => kind !== 'send' && kind !== 'unsaved' && kind !== 'ask' && !runner.state.sending;
    const mayAgree = () => wasShown(dialog);
    const offered = offeredBy(question).slice(0, 9);
    const answers: Binding[] = question.fields?.length
      ? [
          ...offered.map(({ value, label }, at) => ({
            keys: [`${at + 1}`],
            label: offered.length <= 3 ? oneLine(label, 16) : at === 0 ? `to ${offered.length} choose` : undefined,
            when: mayAgree,
            run: answer(`${at + 1}`, { text: value }),
          })),
          { keys: ['r'], label: 'write an answer', run: answer('r', 'why') },
          { keys: ['n'], label: 'no answer', run: answer('n', 'no') },
        ]
      : [
          {
            keys: ['y'],
            label: covers || (question.id && isPermission(question)) ? 'once' : 'yes',
            when: mayAgree,
            run: answer('y', 'once'),
          },
          ...(covers ? [{ keys: ['a'], label: 'for this session', when: mayAgree, run: answer('a', 'session') }] : []),
          { keys: ['n'], label: 'no', run: answer('n', 'no') },
          { keys: ['r'], label: 'no, with a reason', when: isOfTool, run: answer('r', 'why') },
        ];
    const later = () => focus.moveTo('sessions', false);
    // That Tab was meant to complete the command.
    const tab = focus.pane === 'prompt' && isCommandLine(this.drafts.shown.editor.text) ? [] : ['tab'];
    // The turn of a connected Copilot was not started here, and Esc must not end it.
    const ways: Binding[] = question.id
      ? [
          { keys: [...tab, 'escape', 'ctrl+c'], label: 'later', run: later },
          { keys: ['ctrl+x'], label: 'stop the turn', run: () => runner.live?.link.stop() },
        ]
      : [
          { keys: tab, label: tab[0] && 'later', run: later },
          { keys: ['escape', 'ctrl+c'], label: 'cancel the turn', run: () => void runner.cancel().catch(status.fail) },
        ];
    const dialog: Dialog = {
      title: visibleLine(title) + (kind === 'ask' ? '' : '?'),
      isSmall: true,
      mustBeRead: kind !== 'edit',
      note: covers && `a allows ${visibleLine(covers)}`,
      body: bodyOf(...passagesOf(question, smallWidth(shell.size) - 5)),
      // The `q` that closes other dialogs is text here.
      bindings: [...answers, ...ways, { keys: ['q'], run: () => {} }],
      intercept: (key) => {
        if (!isTyping(key, dialog, held?.letter)) return false;
        dialogs.close(dialog);
        // In the other panes, `i` is how one begins to write.
        if (focus.pane === 'prompt' || key.name !== 'i')
          this.drafts.shown.editor.insert((held?.letter ?? '') + key.text);
        if (focus.pane !== 'prompt') focus.moveTo('prompt', false);
        typing.noteKey(key, true);
        this.drafts.shown.noteEdit();
        this.composer.update();
        return true;
      },
      onClose: () => {
        clearTimeout(held?.timer);
        this.#shown = undefined;
      },
    };
    this.#shown = { question, dialog };
    dialogs.open(dialog);
  }

  /** Closing the box for the words brings the question back. */
  async #answerInWords(runner: Runner, question: Question, asked: Dialog): Promise<void> {
    const { dialogs } = this.needs;
    const reason = question.fields
      ? askForm(dialogs, question)
      : dialogs.askText('Why not?', 'what the agent should know, or do instead');
    dialogs.close(asked);
    const text = await reason;
    if (text !== undefined) runner.answer(text.trim() ? { text: text.trim() } : 'no', question);
  }
}
