import type { Runner } from '../../../agent/runner';
import type { Environment } from '../../../base/environment';
import { howToConnect, mayBeCopilot } from '../../../live/installed';
import { otherHolderOf } from '../../../store/home/hold';
import type { SessionRef } from '../../../store/home/layout';
import { isFolder } from '../../../workspace/place';
import { isCommandLine, run } from '../../commands/command';
import { parseCommand } from '../../commands/slash';
import { plain } from '../../dialogs/dialog';
import type { Dialogs } from '../../dialogs/dialogs';
import type { DashboardOperator } from '../../operator';
import type { Viewer } from '../../session/viewer';
import type { StatusBar } from '../../status-bar';
import type { Prompting } from './prompting';

export interface Needs {
  environment: Environment;
  viewer: Viewer;
  dialogs: Dialogs;
  status: StatusBar;
  operator: DashboardOperator;
  prompting: Prompting;
}

export async function complete({ prompting }: Needs): Promise<void> {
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
async function runnerToSendOn({
  viewer,
  dialogs,
  operator,
  prompting,
  environment,
}: Needs): Promise<Runner | undefined> {
  const { ref } = viewer.current;
  const link = (await prompting.load()).links.of(ref.id);
  await link.connect();
  if (link.can('send')) return prompting.runner();
  const holder = otherHolderOf(ref);
  if (holder !== undefined) {
    const hint = mayBeCopilot(holder) ? ` ${howToConnect(link, '/')}` : '';
    const text = `Process ${holder} has this session open, and two writers would corrupt it.${hint}`;
    if (!(await dialogs.confirm('Send the prompt to a fork?', 'fork', plain(text)))) return undefined;
    const { forkSession } = await import('../../../operations/fork');
    await viewer.show((await forkSession(operator, ref)) as SessionRef);
  }
  const runner = await prompting.runner();
  const { cwd, engine } = runner.state;
  if (!engine || isFolder(cwd)) return runner;
  const text = `${cwd} no longer exists. Move the session to ${environment.cwd}? /cd chooses another folder.`;
  return (await dialogs.confirm('The folder is gone. Move the session?', 'move it here', plain(text)))
    ? runner
    : undefined;
}

export const submit = (needs: Needs): Promise<void> => send(needs, 'submit');
export const steer = (needs: Needs): Promise<void> => send(needs, 'steer');

async function send(needs: Needs, how: 'submit' | 'steer'): Promise<void> {
  const { prompting, status, viewer } = needs;
  const { draft } = prompting;
  const { editor } = draft;

  if (editor.text[editor.caret - 1] === '\\') return editor.replace(editor.caret - 1, editor.caret, '\n');
  // Enter takes a completion only if the user went to it, since what was typed may be meant as it is.
  const chosen = draft.hasChosen ? draft.completions[draft.position.index] : undefined;
  if (chosen) {
    await complete(needs);
    if (!chosen.isCommand) return;
  }
  const typed = editor.text;
  const text = typed.trimEnd();
  if (!text) return;
  const { composer } = await prompting.load();
  const slash = isCommandLine(text)
    ? parseCommand(prompting.commands, text, 'To send it as a prompt, begin with a space.')
    : undefined;
  const runner = slash ? undefined : await runnerToSendOn(needs);
  if (!slash && !runner) return;
  composer.history.push(text);
  draft.removeSent(typed);
  prompting.onInput();
  if (slash) await run(status, slash.command, slash.argument);
  else {
    draft.caution = undefined;
    viewer.current.conversation.follow();
  }
  void runner?.[how](text);
}

/** This run's prompts come first, then the session's own, which are read when they are reached. */
async function promptBefore({ prompting, viewer }: Needs, steps: number): Promise<string | undefined> {
  const { history } = (await prompting.load()).composer;
  if (steps <= history.length) return history.at(-steps);
  const { thread, ref } = viewer.current;
  return thread().call('promptBefore', ref, steps - history.length);
}

async function recall(needs: Needs, direction: 1 | -1): Promise<void> {
  const { prompting } = needs;
  const { draft } = prompting;
  const { history } = (await prompting.load()).composer;
  const own = draft.recalled?.own ?? draft.editor.text;
  for (let steps = (draft.recalled?.steps ?? 0) + direction; steps >= 0; steps += direction) {
    const text = steps === 0 ? own : await promptBefore(needs, steps);
    if (text === undefined) return;
    if (steps > 0 && (text === draft.editor.text || (steps > history.length && history.includes(text)))) continue;
    draft.editor.set(text);
    draft.recalled = steps > 0 ? { steps, own } : undefined;
    return prompting.refreshDraft();
  }
}

export const recallEarlier = (needs: Needs): Promise<void> => recall(needs, 1);
export const recallLater = (needs: Needs): Promise<void> => recall(needs, -1);

export async function editOutside({ prompting, operator }: Needs): Promise<void> {
  const { editor } = prompting.draft;
  editor.set((await operator.edit(editor.text, 'prompt.md')).trimEnd());
  prompting.onInput();
}

export async function startSession({ prompting, viewer }: Needs, name: string): Promise<void> {
  const { runners } = await prompting.load();
  await viewer.show(runners.start({ name: name || undefined }).ref, 'prompt');
}

export async function clear({ prompting, viewer, status }: Needs): Promise<void> {
  const { runners } = await prompting.load();
  await viewer.show((await runners.clear(await prompting.runner())).ref, 'prompt');
  status.say('This is a new session. The old one stays in the list.');
}

async function foldersChanged({ prompting, status }: Needs, text: string): Promise<void> {
  (await prompting.load()).composer.refresh(await prompting.runner());
  status.say(text);
}

export async function changeFolder(needs: Needs, given: string): Promise<void> {
  const { prompting, dialogs } = needs;
  const runner = await prompting.runner();
  const typed = given || (await dialogs.askText('Work in which folder?', 'a path', runner.state.cwd));
  if (!typed) return;
  const folder = await runner.changeFolder(typed);
  prompting.draftOf(runner.ref.id).caution = undefined;
  await foldersChanged(needs, `The session's folder is now ${folder}.`);
}

export async function addFolder(needs: Needs, given: string): Promise<void> {
  const { prompting, dialogs } = needs;
  const runner = await prompting.runner();
  const typed = given || (await dialogs.askText('Add which folder?', 'a path'));
  if (typed) await foldersChanged(needs, `Added ${await runner.addFolder(typed)}.`);
}
