import type { SessionRef } from './layout';
import { readPlan, readTodos, type Todo } from './notes';

const FENCED = /^[ \t]*(```|~~~)[\s\S]*?^[ \t]*\1/gm;
const CHECKED_ITEM = /^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[([ xX])\][ \t]+(\S.*)/gm;

/** The task-list items of a Markdown text, outside its code blocks. */
export const checklistOf = (markdown: string): Todo[] =>
  Array.from(markdown.replace(FENCED, '').matchAll(CHECKED_ITEM), ([, mark, title = '']) => ({
    title: title.trimEnd(),
    description: '',
    status: mark === ' ' ? 'pending' : 'done',
  }));

/** Copilot's todos, and the checklist of `plan.md`, which is where the built-in engine keeps its own. */
export async function readTodoList(ref: SessionRef): Promise<Todo[]> {
  const todos = await readTodos(ref);
  const titles = new Set(todos.map(({ title }) => title));
  return [...todos, ...checklistOf(readPlan(ref) ?? '').filter(({ title }) => !titles.has(title))];
}
