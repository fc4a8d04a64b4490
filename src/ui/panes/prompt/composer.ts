import { ReferenceAssistant } from '../../../agent/references/assistant';
import { mentionAt } from '../../../agent/references/mentions';
import type { ReferenceOptions } from '../../../agent/references/reference';
import type { Runner } from '../../../agent/runner';
import type { Environment } from '../../../base/environment';
import type { Command } from '../../commands/command';
import { isCommandLine } from '../../commands/command';
import { completeLine, hasArgument } from '../../commands/slash';
import type { Shell } from '../../shell';
import type { StatusBar } from '../../status-bar';
import type { Draft, Drafts, Suggestion } from './draft';
import { commandsOn } from './engine-commands';

export interface ComposerNeeds {
  environment: Environment;
  commands: readonly Command[];
  status: StatusBar;
  shell: Shell;
}

/** Completes and prices the draft as it is typed. */
export class Composer {
  /** The prompts and commands that were sent in this run, oldest first. */
  readonly history: string[] = [];
  readonly #assistant = new ReferenceAssistant();
  #runner?: Runner;
  #isListed = false;
  #options?: Promise<ReferenceOptions>;

  constructor(
    private readonly needs: ComposerNeeds,
    private readonly drafts: Drafts,
  ) {}

  /** The folders, the files in them or the room in the window may have changed. */
  refresh(runner: Runner): void {
    this.#runner = runner;
    this.#options = undefined;
    this.#isListed = false;
  }

  update(): void {
    const draft = this.drafts.shown;
    const { text, caret } = draft.editor;
    const mention = draft.recalled ? undefined : mentionAt(text, caret);
    const runner = this.#runner;
    // From the first key on, so that the folders have been listed by the time of an @.
    if (runner && !this.#isListed) void this.#assistant.refresh(runner.state.cwd, runner.state.addedFolders);
    this.#isListed = runner !== undefined;
    const isCurrent = () => draft.editor.text === text;
    // What was offered for other text must not be taken for this.
    draft.isCompleting = Boolean(mention && runner);
    if (!draft.isCompleting) this.#offer(draft, draft.recalled ? [] : this.#commandsFor(text));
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

  /** A command's name is not offered again once its argument has begun. */
  #commandsFor(text: string): Suggestion[] {
    const { environment } = this.needs;
    if (!isCommandLine(text) || text.includes('\n')) return [];
    const commands = commandsOn(this.#runner, this.needs.commands);
    return completeLine(commands, text, this.#runner?.state.cwd || environment.cwd, environment)
      .filter(({ isCommand }) => !isCommand || !hasArgument(commands, text))
      .map(({ line, text: whole, isCommand }) => ({ line, insert: `/${whole}`, from: 0, to: text.length, isCommand }));
  }

  async #price(draft: Draft, text: string, runner: Runner): Promise<void> {
    try {
      const options = await (this.#options ??= runner.referenceOptions());
      const price = await this.#assistant.price(text, options);
      if (price && draft.editor.text === text) draft.price = price;
      this.needs.shell.requestPaint();
    } catch (error) {
      this.needs.status.fail(error);
    }
  }

  #offer(draft: Draft, completions: Suggestion[]): void {
    draft.completions = completions;
    draft.position.index = draft.position.top = 0;
    draft.hasChosen = false;
    this.needs.shell.requestPaint();
  }
}
