import { fieldsOf, listOf, textOf } from '../base/fields';
import { oneLine } from '../base/text/inert';
import type { ToolCall } from './entry';
import { displayPath, resolveLogged } from './paths';

const SHELL_TOOLS = new Set(['bash', 'powershell', 'local_shell']);
const SEARCH_TOOLS = new Set(['grep', 'rg', 'glob']);
const SUBJECT_KEYS = ['pattern', 'description', 'question', 'message', 'url', 'query', 'intent', 'summary', 'name'];
const PATCHED_FILE = /^\*\*\* (?:Add|Update|Delete) File: (.+)$/gm;

export const argumentsText = ({ args }: ToolCall): string => (typeof args === 'string' ? args : JSON.stringify(args));

export const commandOf = (call: ToolCall): string | undefined =>
  SHELL_TOOLS.has(call.name) ? textOf(fieldsOf(call.args).command) : undefined;

export function patchOf({ name, args }: ToolCall): string | undefined {
  if (name !== 'apply_patch') return undefined;
  return typeof args === 'string' ? args : textOf(args.input ?? args.patch);
}

/** `view`, `create`, `edit` or `insert` for the tools that work on one file, under any of their names. */
export function fileOperationOf({ name, args }: ToolCall): string | undefined {
  const operation = name.startsWith('str_replace_') ? textOf(fieldsOf(args).command) : name;
  if (operation === 'str_replace') return 'edit';
  return ['view', 'create', 'edit', 'insert'].includes(operation) ? operation : undefined;
}

/** The files that a file tool or a patch is given, as whole paths. */
export function filesNamedBy(call: ToolCall, cwd: string): string[] {
  const patched = Array.from(patchOf(call)?.matchAll(PATCHED_FILE) ?? [], ([, file = '']) => file.trim());
  return (fileOperationOf(call) ? [textOf(fieldsOf(call.args).path)] : patched).map((file) => resolveLogged(cwd, file));
}

/** What a call is about, in one line: its command, file, pattern or question. */
export function subjectOf(call: ToolCall, cwd: string): string {
  const args = fieldsOf(call.args);
  const patch = patchOf(call);
  const files = patch
    ? Array.from(patch.matchAll(PATCHED_FILE), (match) => match[1])
    : [args.path, ...listOf(args.paths)];
  const where = files.flatMap((file) => (textOf(file) ? [displayPath(cwd, textOf(file))] : [])).join(', ');
  const what = SUBJECT_KEYS.map((key) => textOf(args[key])).find(Boolean);
  const described = [what, what && where === '.' ? '' : where].filter(Boolean).join(' in ');
  return oneLine(commandOf(call) || described || Object.values(args).map(textOf).find(Boolean) || textOf(call.args));
}

/** What the model said that a command is for. Half of all commands begin with `cd` or a comment. */
export const descriptionOf = (call: ToolCall): string =>
  commandOf(call) === undefined ? '' : oneLine(textOf(fieldsOf(call.args).description));

/** A call in a few words. */
export const labelOf = (call: ToolCall, cwd: string): string =>
  descriptionOf(call) ||
  (commandOf(call) ? subjectOf(call, cwd) : `${oneLine(call.name, 40)} ${subjectOf(call, cwd)}`.trim());

/** It only looks at files. */
export const isLookup = (call: ToolCall): boolean => fileOperationOf(call) === 'view' || SEARCH_TOOLS.has(call.name);

/** A shell reports success whatever its exit code. */
export const hasFailed = (result: { ok: boolean; exitCode?: number }): boolean =>
  !result.ok || Boolean(result.exitCode);
