import type { Runner } from '../../../agent/runner';
import { otherHolderOf } from '../../../store/home/hold';
import { isFolder } from '../../../workspace/place';
import type { App } from '../../app';
import { isCommandLine, run } from '../../commands/command';
import { parseCommand } from '../../commands/completion';
import { askText, confirm } from '../../dialogs/ask';
import { plain } from '../../dialogs/dialog';

export async function complete(app: App): Promise<void> {
  const { prompting } = app;
  const { draft } = prompting;
  // The list may have been closed, or Tab typed before the editor had loaded.
  if (draft.completions.length === 0) {
    await prompting.load();
    prompting.sync();
    prompting.onInput();
  }
  await draft.completed;
  const chosen = draft.completions[draft.position.index];
  if (!chosen) return;
  draft.editor.replace(chosen.from, chosen.to, chosen.insert);
  prompting.onInput();
}

/** Undefined if the user would rather not go on: in a fork of a session that is in use, or in another folder. */
async function runnerToSendOn(app: App): Promise<Runner | undefined> {
  const { ref } = app.current;
  const holder = otherHolderOf(ref);
  if (holder !== undefined) {
    const text = `Process ${holder} has this session open, and two writers would corrupt it. Send the prompt to a fork?`;
    if (!(await confirm(app, 'The session is in use', 'fork', plain(text)))) return undefined;
    const { forkWhole } = await import('../../../compaction/new-sessions');
    await app.show(await app.runJob('Forking', () => forkWhole(ref), { holdsKeys: true }));
  }
  const runner = await app.prompting.runner();
  const { cwd, engine } = runner.state;
  if (!engine || isFolder(cwd)) return runner;
  const text = `${cwd} no longer exists. Move the session to ${app.environment.cwd}? /cd chooses another folder.`;
  return (await confirm(app, 'The folder is gone', 'move it here', plain(text))) ? runner : undefined;
}

export async function submit(app: App): Promise<void> {
  const { prompting } = app;
  const { draft } = prompting;
  const { editor } = draft;

  if (editor.text[editor.caret - 1] === '\\') return editor.replace(editor.caret - 1, editor.caret, '\n');
  // Enter takes a completion only if the user went to it, since what was typed may be meant as it is.
  const chosen = draft.hasChosen ? draft.completions[draft.position.index] : undefined;
  if (chosen) {
    await complete(app);
    if (!chosen.isCommand) return;
  }
  const typed = editor.text;
  const text = typed.trimEnd();
  if (!text) return;
  const slash = isCommandLine(text) ? parseCommand(text, 'To send it as a prompt, begin with a space.') : undefined;
  const runner = slash ? undefined : await runnerToSendOn(app);
  if (!slash && !runner) return;
  (await prompting.load()).composer.history.push(text);
  draft.removeSent(typed);
  prompting.onInput();
  if (slash) await run(app, slash.command, slash.argument);
  else {
    draft.caution = undefined;
    app.current.conversation.follow();
  }
  void runner?.submit(text);
}

/** This run's prompts come first, then the session's own, which are read when they are reached. */
async function promptBefore(app: App, steps: number): Promise<string | undefined> {
  const { history } = (await app.prompting.load()).composer;
  if (steps <= history.length) return history.at(-steps);
  const { thread, ref } = app.current;
  return thread().call('promptBefore', ref, steps - history.length);
}

async function recall(app: App, direction: 1 | -1): Promise<void> {
  const { draft } = app.prompting;
  const { history } = (await app.prompting.load()).composer;
  const own = draft.recalled?.own ?? draft.editor.text;
  for (let steps = (draft.recalled?.steps ?? 0) + direction; steps >= 0; steps += direction) {
    const text = steps === 0 ? own : await promptBefore(app, steps);
    if (text === undefined) return;
    if (steps > 0 && (text === draft.editor.text || (steps > history.length && history.includes(text)))) continue;
    draft.editor.set(text);
    draft.recalled = steps > 0 ? { steps, own } : undefined;
    return app.prompting.refreshDraft();
  }
}

export const recallEarlier = (app: App): Promise<void> => recall(app, 1);
export const recallLater = (app: App): Promise<void> => recall(app, -1);

export async function editOutside(app: App): Promise<void> {
  const { editor } = app.prompting.draft;
  const { editInEditor } = await import('../../../base/editor');
  editor.set((await app.shell.suspend(() => editInEditor(app.environment, editor.text, 'prompt.md'))).trimEnd());
  app.prompting.onInput();
}

export async function startSession(app: App, name: string): Promise<void> {
  const { runners } = await app.prompting.load();
  await app.show(runners.start({ name: name || undefined }).ref, 'prompt');
}

export async function clear(app: App): Promise<void> {
  const { runners } = await app.prompting.load();
  await app.show((await runners.clear(await app.prompting.runner())).ref, 'prompt');
  app.say('This is a new session. The old one stays in the list.');
}

async function foldersChanged(app: App, text: string): Promise<void> {
  (await app.prompting.load()).composer.refresh(await app.prompting.runner());
  app.say(text);
}

export async function changeFolder(app: App, given: string): Promise<void> {
  const runner = await app.prompting.runner();
  const typed = given || (await askText(app, 'Folder', 'a path', runner.state.cwd));
  if (!typed) return;
  const folder = await runner.changeFolder(typed);
  app.prompting.draftOf(runner.ref.id).caution = undefined;
  await foldersChanged(app, `The session's folder is now ${folder}.`);
}

export async function addFolder(app: App, given: string): Promise<void> {
  const runner = await app.prompting.runner();
  const typed = given || (await askText(app, 'Add a folder', 'a path'));
  if (typed) await foldersChanged(app, `Added ${await runner.addFolder(typed)}.`);
}

export async function chooseModel(app: App, given: string): Promise<void> {
  const runner = await app.prompting.runner();
  const name = given || (await askText(app, 'Model', 'a name, or nothing for the configured one', runner.state.model));
  if (name === undefined) return;
  await runner.setModel(name);
  app.say(`The next turn uses ${runner.state.model ?? 'the configured model'}.`);
}

export async function plan(app: App, prompt: string): Promise<void> {
  const runner = await app.prompting.runner();
  await runner.setPlanMode(prompt !== '' || !runner.state.isPlanMode);
  app.say(runner.state.isPlanMode ? 'Plan mode is on: only plan.md can change. /plan ends it.' : 'Plan mode is off.');
  void runner.submit(prompt);
}
