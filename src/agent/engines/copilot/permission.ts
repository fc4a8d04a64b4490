import path from 'node:path';
import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { fieldsOf, optionalText, textOf } from '../../../base/fields';
import { displayPath } from '../../../events/paths';
import { isInside, realPathOf } from '../../../workspace/containment';
import type { Question } from '../../engine';

export const filesOf = (call: ToolCallUpdate, cwd: string): string[] =>
  (call.locations ?? []).map((location) => path.resolve(cwd, location.path));

export const isEdit = ({ kind }: ToolCallUpdate): boolean => kind === 'edit' || kind === 'delete' || kind === 'move';

/** The lines of Copilot's diff from its first hunk on, and the file that a move takes away, which only its header names. */
function readDiff(text: string): { lines: string[]; movedFrom?: string } {
  const start = Math.max(0, text.search(/(?<=^|\n)@@ -\d/));
  const [, from, to] = /\n--- a\/(.+)\n\+\+\+ b\/(.+)\n$/s.exec(text.slice(0, start)) ?? [];
  const isMove = from && from !== to && ![from, to].includes('dev/null');
  const body = text.slice(start).replace(/^\n+|\n+$/g, '');
  return { lines: body ? body.split('\n') : [], movedFrom: isMove ? path.resolve('/', from) : undefined };
}

function editQuestion(
  call: ToolCallUpdate,
  cwd: string,
  addedFolders: string[],
): { question: Question; scope: string } {
  const { lines, movedFrom } = readDiff(textOf(fieldsOf(call.rawInput).diff));
  const targets = filesOf(call, cwd);
  const files = movedFrom ? [movedFrom, ...targets] : targets;
  // Git runs what its hooks and settings name, so changing them is as good as running a command.
  const isPlain = (file: string) =>
    isInside([cwd, ...addedFolders], file) && !realPathOf(file)?.toLowerCase().split(path.sep).includes('.git');
  const names = files.map((file) => displayPath(cwd, isPlain(file) ? file : (realPathOf(file) ?? file)));
  const title = `${call.title?.split(' ')[0] ?? 'Edit'} ${names.join(movedFrom ? ' to ' : ', ')}`;
  const [covers, scope] = files.every(isPlain)
    ? ["all edits in the session's folders", 'write']
    : ['this file', `write ${files}`];
  const change = lines.length > 0 ? { diff: lines } : { detail: JSON.stringify(call.rawInput) };
  return { question: { kind: 'edit', title, ...change, covers }, scope };
}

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
  if (isEdit(call) && names) return editQuestion(call, cwd, addedFolders);
  if (call.kind === 'read' && names)
    return {
      question: { kind: 'read', title: `Read ${names}`, detail: said, covers: 'this path' },
      scope: `read ${files}`,
    };
  const detail = (Object.keys(input).length === 1 && optionalText(input.url)) || JSON.stringify(call.rawInput);
  return {
    question: { kind: 'other', title: said ?? 'Use a tool', detail, covers: 'this exact request' },
    scope: `other ${said}\0${detail}`,
  };
}
