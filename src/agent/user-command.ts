import { randomUUID } from 'node:crypto';
import { explain, UserError } from '../base/errors';
import { mask } from '../base/text/mask';
import type { NewEvent } from '../events/encode';
import { appendEvents } from '../store/home/append';
import { holdSession } from '../store/home/hold';
import { agrees, type TurnEnd, type TurnListener } from './engine';
import { cutUnfinishedLine } from './engines/builtin/prepare-log';
import { endAtExit } from './process-tree';
import { changeInFolder } from './session-changes';
import { fitOutput, outputBytesOf } from './tools/output';
import { MAX_SECONDS, runCommand } from './tools/shell';
import type { ToolContext, ToolResult } from './tools/tool';
import { keepConsent } from './turn-steps';

const EXIT_NOTE = /\n?<exited with exit code \d+>$/;

function completion(toolCallId: string, { exitCode }: ToolResult, output: string): NewEvent {
  const success = exitCode === 0;
  const data = {
    toolCallId,
    isUserRequested: true,
    success,
    shellExecution: exitCode === undefined ? undefined : { exitCode },
    ...(success ? { result: { content: output } } : { error: { message: output } }),
  };
  return { type: 'tool.execution_complete', data };
}

/** A script's prompt may begin with `!` by chance. */
export async function agreeToRun(command: string, listener: TurnListener): Promise<void> {
  if (!agrees(await listener.ask({ kind: 'command', title: 'Run a command', command })))
    throw new UserError('The command was not run. To send it as a prompt, begin with a space.');
}

/**
 * Runs a `!command`, and logs it as Copilot does, so that the model sees it with the next prompt. It is the user's own
 * work, so nothing is captured for undo.
 */
export async function runUserCommand(
  command: string,
  where: Pick<ToolContext, 'environment' | 'ref' | 'cwd'>,
  signal: AbortSignal,
  listener: TurnListener,
): Promise<TurnEnd> {
  const place = { ...where, addedFolders: [], isPlanMode: false, outputBytes: outputBytesOf(undefined, 1) };
  const { ref } = place;
  const toolCallId = randomUUID();
  const shown = { command: mask(command), description: `Execute shell command: ${mask(command)}` };
  const unlock = await changeInFolder(ref, () => {
    keepConsent(place);
    cutUnfinishedLine(ref);
    appendEvents(ref, [
      { type: 'tool.user_requested', data: { toolCallId, toolName: 'local_shell', arguments: shown } },
    ]);
    return holdSession(ref);
  });
  try {
    listener.onDelivered();
    let forget: (() => void) | undefined;
    const onProcess = (pid: number | undefined) => {
      forget?.();
      forget = pid === undefined ? undefined : endAtExit(pid);
    };
    const onOutput = (tail: string) => listener.onOutput(toolCallId, mask(tail));
    const result = await runCommand(command, MAX_SECONDS, place, { signal, onProcess, onOutput }).catch(
      (error): ToolResult => ({ ok: false, text: explain(error) }),
    );
    const output = fitOutput(mask(result.text.replace(EXIT_NOTE, '')), place);
    await changeInFolder(ref, () => appendEvents(ref, [completion(toolCallId, result, output)]));
    listener.onText(output);
    listener.onStreamEnd();
    if (result.exitCode) listener.onNotice(`The command exited with status ${result.exitCode}.`);
    return signal.aborted ? 'cancelled' : 'done';
  } finally {
    unlock();
  }
}
