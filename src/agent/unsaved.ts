import { type After, type Capture, NotSaved } from '../rewind/capture/capture';
import type { TurnListener } from './engine';
import { agrees } from './engine';

const SCOPE = 'unsaved';

export interface SavingContext {
  capture: Capture;
  listener: TurnListener;
  /** The scopes that the user has allowed for the session. */
  granted: Set<string>;
}

/** Saves what a tool could destroy. If that fails, it asks whether to run it with no undo, and rejects unless so. */
export async function saveOrAsk(
  save: () => Promise<After>,
  { command, file }: { command?: string; file?: string },
  { capture, listener, granted }: SavingContext,
): Promise<After | undefined> {
  try {
    return await save();
  } catch (error) {
    if (!(error instanceof NotSaved)) throw error;
    const title = `${file ? `Change ${file}` : 'Run a command'} with no undo`;
    const question = { title, command, detail: error.message, covers: 'every tool whose files cannot be saved' };
    const answer = granted.has(SCOPE) ? 'once' : await listener.ask({ kind: 'unsaved', ...question });
    if (!agrees(answer)) throw error;
    if (answer === 'session') granted.add(SCOPE);
    await capture.noteUnsaved(command ?? file ?? 'a tool');
    return undefined;
  }
}
