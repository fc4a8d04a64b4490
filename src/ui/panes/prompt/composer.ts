import { ReferenceAssistant } from '../../../agent/references/assistant';
import { mentionAt } from '../../../agent/references/mentions';
import type { ReferenceOptions } from '../../../agent/references/reference';
import type { Runner } from '../../../agent/runner';
import type { App } from '../../app';
import { isCommandLine } from '../../commands/command';
import { completeLine, hasArgument } from '../../commands/completion';
import type { Draft, Suggestion } from './draft';

/** A command's name is not offered again once its argument has begun. */
function commandCompletions(app: App, text: string): Suggestion[] {
  if (!isCommandLine(text) || text.includes('\n')) return [];
  return completeLine(app, text)
    .filter(({ isCommand }) => !isCommand || !hasArgument(text))
    .map(({ line, text: whole, isCommand }) => ({ line, insert: `/${whole}`, from: 0, to: text.length, isCommand }));
}

/** Completes and prices the draft as it is typed. */
export class Composer {
  /** The prompts and commands that were sent in this run, oldest first. */
  readonly history: string[] = [];
  readonly #assistant = new ReferenceAssistant();
  #runner?: Runner;
  #options?: Promise<ReferenceOptions>;

  constructor(private readonly app: App) {}

  /** The folders, the files in them or the room in the window may have changed. */
  refresh(runner: Runner): void {
    this.#runner = runner;
    this.#options = undefined;
    void this.#assistant.refresh(runner.state.cwd, runner.state.addedFolders);
  }

  update(): void {
    const { draft } = this.app.prompting;
    const { text, caret } = draft.editor;
    const mention = draft.recalled ? undefined : mentionAt(text, caret);
    const runner = this.#runner;
    const isCurrent = () => draft.editor.text === text;
    // What was offered for other text must not be taken for this.
    draft.isCompleting = Boolean(mention && runner);
    if (!draft.isCompleting) this.#offer(draft, draft.recalled ? [] : commandCompletions(this.app, text));
    if (mention && runner) {
      draft.completed = this.#assistant
        .complete(runner.state.cwd, mention.query, runner.state.addedFolders)
        .then((found) => {
          if (!isCurrent()) return;
          draft.isCompleting = false;
          this.#offer(
            draft,
            found.map(({ path, insert }) => ({
              line: { left: [[path]], terms: [mention.query] },
              insert: path.endsWith('/') ? insert : `${insert} `,
              from: mention.start,
              to: caret,
              isCommand: false,
            })),
          );
        });
    }
    if (!text.includes('@') || !runner) draft.price = undefined;
    else void this.#price(draft, text, runner);
  }

  async #price(draft: Draft, text: string, runner: Runner): Promise<void> {
    try {
      const options = await (this.#options ??= runner.referenceOptions());
      const price = await this.#assistant.price(text, options);
      if (price && draft.editor.text === text) draft.price = price;
      this.app.changed();
    } catch (error) {
      this.app.fail(error);
    }
  }

  #offer(draft: Draft, completions: Suggestion[]): void {
    draft.completions = completions;
    draft.position.index = draft.position.top = 0;
    draft.hasChosen = false;
    this.app.changed();
  }
}
