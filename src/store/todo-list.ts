import type { Todo } from './notes';

const FENCED = /^[ \t]*(```|~~~)[\s\S]*?^[ \t]*\1/gm;
const CHECKED_ITEM = /^[ \t]*(?:[-*+]|\d+[.)])[ \t]+\[([ xX])\][ \t]+(\S.*)/gm;

/** The task-list items of a Markdown text, outside its code blocks. */
const checklistOf = (markdown: string): Todo[] =>
  Array.from(markdown.replace(FENCED, '').matchAll(CHECKED_ITEM), ([, mark, title = '']) => ({
    title: title.trimEnd(),
    description: '',
    status: mark === ' ' ? 'pending' : 'done',
  }));

/** Copilot's todos, and the checklist of `plan.md`, which is where the built-in engine keeps its own. */
export function todoListOf({ todos, plan }: { todos: Todo[]; plan: string }): Todo[] {
  const titles = new Set(todos.map(({ title }) => title));
  return [...todos, ...checklistOf(plan).filter(({ title }) => !titles.has(title))];
}
