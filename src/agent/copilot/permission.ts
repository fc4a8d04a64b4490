import path from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { fieldsOf, optionalText, textOf } from '../../events/fields';
import { displayPath } from '../../session/paths';
import { isInside, realPathOf } from '../../workspace/containment';
import type { Question } from '../engine';

export const filesOf = (call: ToolCallUpdate, cwd: string): string[] =>
  (call.locations ?? []).map((location) => path.resolve(cwd, location.path));

export const isEdit = ({ kind }: ToolCallUpdate): boolean => kind === 'edit' || kind === 'delete' || kind === 'move';

/** Copilot's permission request as a question. An answer for the session covers later requests with the same scope. */
export function questionOf(
  call: ToolCallUpdate,
  cwd: string,
  addedFolders: string[],
): { question: Question; scope: string } {
  const input = fieldsOf(call.rawInput);
  const files = filesOf(call, cwd);
  const names = files.map((file) => displayPath(cwd, file)).join(', ');
  const said = call.title ?? undefined;
  const command = textOf(input.command);
  if (call.kind === 'execute' && command)
    return {
      question: { kind: 'command', title: 'Run a command', command, detail: said, covers: 'this exact command' },
      scope: `run ${cwd}\0${command}`,
    };
  if (isEdit(call) && names) {
    const lines = textOf(input.diff).split('\n');
    const diff = lines
      .slice(
        Math.max(
          0,
          lines.findIndex((line) => line.startsWith('@@')),
        ),
      )
      .filter(Boolean);
    // Git runs what its hooks and settings name, so changing them is as good as running a command.
    const isPlain = (file: string) =>
      isInside([cwd, ...addedFolders], file) && !realPathOf(file)?.toLowerCase().split(path.sep).includes('.git');
    const [covers, scope] = files.every(isPlain)
      ? ["all edits in the session's folders", 'write']
      : ['this file', `write ${files}`];
    return { question: { kind: 'edit', title: `${said?.split(' ')[0] ?? 'Edit'} ${names}`, diff, covers }, scope };
  }
  if (call.kind === 'read' && names)
    return {
      question: { kind: 'read', title: `Read ${names}`, detail: said, covers: 'this path' },
      scope: `read ${files}`,
    };
  const detail = optionalText(input.url) ?? JSON.stringify(call.rawInput);
  return {
    question: { kind: 'other', title: said ?? 'Use a tool', detail, covers: 'this exact request' },
    scope: `other ${said}\0${detail}`,
  };
}
