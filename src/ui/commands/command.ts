import type { App, Pane } from '../app';

/** The footer, the help and the key reference are all made from these. */
export interface Binding {
  keys?: string[];
  /** For the footer. One without a label is only in the help. */
  label?: string | ((app: App) => string);
  /** It does not apply just now, so its keys are free for another binding. */
  when?(app: App): boolean;
  /** Why it cannot run just now. */
  disabled?(app: App): string | undefined;
  run(app: App, argument: string): unknown;
}

/** `panes` is wherever letters are not text, and `everywhere` is also in text boxes and dialogs. */
export type KeyScope = Pane | 'filter' | 'panes' | 'everywhere';

export interface Command extends Binding {
  scope: KeyScope;
  /** Its name and arguments after `/` or `:`, such as `rename [NAME]`. */
  slash?: string;
  description: string;
}

export const slashName = ({ slash = '' }: Command): string => slash.replace(/ [[A-Z].*/, '');

/** A line whose first word begins with a slash, and is no path or comment. */
export const isCommandLine = (text: string): boolean => /^\/[^\s/*]*(?:\s|$)/.test(text);

export const needsSession = (app: App): string | undefined => (app.session ? undefined : 'No session is selected.');

export const needsIndex = (app: App): string | undefined =>
  needsSession(app) ?? (app.session?.index.view ? undefined : 'The session is still being indexed.');

/** A key and a slash command both end here. A failure becomes a message. It returns a promise only if the command is still going. */
export function run(app: App, binding: Binding, argument = ''): Promise<unknown> | undefined {
  try {
    const reason = binding.disabled?.(app);
    const result = reason ? app.say(reason, 'warning') : binding.run(app, argument);
    return result instanceof Promise ? result.catch(app.fail) : undefined;
  } catch (error) {
    app.fail(error);
    return undefined;
  }
}

type Action = (app: App, argument: string) => unknown;

/** Runs an action from a module that is loaded on first use, so that the first frame does not pay for it. */
export const from =
  <Module>(load: () => Promise<Module>) =>
  (name: { [Key in keyof Module]: Module[Key] extends Action ? Key : never }[keyof Module]): Action =>
  async (app, argument) =>
    ((await load())[name] as Action)(app, argument);
