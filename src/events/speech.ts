/** What a person or a model said, whatever envelope the log has it in. */
import { fieldsOf, listOf, textOf } from '../base/fields';
import type { EntryOf, ToolCall } from './entry';

/** What Copilot CLI and VS Code put around a prompt. */
const ADDED =
  /^[ \t]*<(current_datetime|reminder|system_reminder|tools_changed_notice|attachments|context|editorContext|reminderInstructions)>[\s\S]*?<\/\1>[ \t]*$/gm;
const REQUEST = /^<(userRequest|user_query)>([\s\S]*)<\/\1>\s*$/m;

/** A prompt without its envelope. VS Code gives the request twice, once in tags. */
export function unwrapped(sent: string): string {
  const { 0: tagged = '', 2: inner = '' } = REQUEST.exec(sent) ?? [];
  const [outer, request] = [sent.replace(tagged, '').replace(ADDED, '').trim(), inner.trim()];
  return outer.includes(request) ? outer : request.includes(outer) ? request : `${outer}\n\n${request}`;
}

/** Whether a program has wrapped this text. Tags that a person typed or pasted are part of the prompt. */
export const isWrapped = (content: string): boolean =>
  /<\/(?:userRequest|user_query)>\s*$/.test(content.slice(-200)) && REQUEST.test(content);

const ASKING_TOOLS = ['ask_user', 'exit_plan_mode'];
export const SPEAKING_TOOLS = [...ASKING_TOOLS, 'task_complete'];

/** It puts something to the user, and its result is the user's answer. */
export const asksUser = ({ name }: ToolCall): boolean => ASKING_TOOLS.includes(name);

export const speaks = ({ name }: ToolCall): boolean => SPEAKING_TOOLS.includes(name);

/** The answers that `ask_user` offers. */
export function choicesOf({ args }: ToolCall): string[] {
  const { choices, requestedSchema } = fieldsOf(args);
  const [field, ...others] = Object.values(fieldsOf(fieldsOf(requestedSchema).properties));
  return listOf(choices ?? (others.length === 0 && fieldsOf(field).enum)).map(textOf);
}

/** What the model tells the user through a tool: a question, a plan to approve, or autopilot's final answer. */
export function spokenIn(call: ToolCall): string {
  if (!speaks(call)) return '';
  const { question, message, summary } = fieldsOf(call.args);
  const choices = choicesOf(call).map((choice) => `- ${choice}`);
  return [textOf(question) || textOf(message) || textOf(summary), choices.join('\n')].filter(Boolean).join('\n\n');
}

/** All that a reply says to the user, as Markdown. */
export function saidIn({ text, calls }: EntryOf<'reply'>): string {
  const spoken = calls.map(spokenIn).filter((words) => words && !text.includes(words));
  return spoken.length > 0 ? [text.trim(), ...spoken].filter(Boolean).join('\n\n') : text;
}

/** Copilot's wording, and the built-in engine's. */
const REASON = /^The user (?:rejected this tool call\. User feedback|refused this, and said): /;

/** The user's words in a result: the answer to a call that asked for them, or the reason for refusing one. */
export function answerIn(result: EntryOf<'callEnd'>, call: ToolCall | undefined): string | undefined {
  if (result.isRefused) return REASON.test(result.text) ? result.text.replace(REASON, '') : undefined;
  return call && asksUser(call) && result.ok
    ? result.text.replace(/^User (?:selected|responded|answered):\s*/, '')
    : undefined;
}
