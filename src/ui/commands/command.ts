import type { StatusBar } from '../status-bar';

/** The footer, the help and the key reference are all made from these. */
export interface Binding {
  keys?: string[];
  /** For the footer. One without a label is only in the help. */
  label?: string | (() => string);
  /** The footer puts it first. */
  isUrgent?: boolean;
  /** While this is false, its keys are free for another binding. */
  when?(): boolean;
  /** Why it cannot run just now. */
  disabled?(): string | undefined;
  run(argument: string): unknown;
}

export interface Command extends Binding {
  /** One of a pane's scopes. Or `panes`, wherever letters are not text, or `everywhere`, also in text boxes and dialogs. */
  scope: string;
  /** Its name and arguments after `/` or `:`, such as `rename [NAME]`. */
  slash?: string;
  description: string;
}

export const slashCommands = (commands: readonly Command[]): Command[] => commands.filter(({ slash }) => slash);

export const slashName = ({ slash = '' }: Command): string => slash.replace(/ [[A-Z].*/, '');

export const byName = (a: Command, b: Command): number => (slashName(a) < slashName(b) ? -1 : 1);

/** A line whose first word begins with a slash, and is no path or comment. */
export const isCommandLine = (text: string): boolean => /^\/[^\s/*]*(?:\s|$)/.test(text);

/** A key and a slash command both end here. A failure becomes a message. It returns a promise only if the command is still going. */
export function run(status: StatusBar, binding: Binding, argument = ''): Promise<unknown> | undefined {
  try {
    const reason = binding.disabled?.();
    const result = reason ? status.say(reason, 'warning') : binding.run(argument);
    return result instanceof Promise ? result.catch(status.fail) : undefined;
  } catch (error) {
    status.fail(error);
    return undefined;
  }
}

type Handler<Needs> = (needs: Needs, argument: string) => unknown;

/** Gives the actions of a module that is loaded on first use, since most runs use few of them. */
export const lazily =
  <Module, Needs>(load: () => Promise<Module>, needs: Needs) =>
  (name: { [Name in keyof Module]: Module[Name] extends Handler<Needs> ? Name : never }[keyof Module]) =>
  async (argument = ''): Promise<unknown> =>
    ((await load())[name] as Handler<Needs>)(needs, argument);
