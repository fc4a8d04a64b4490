/** What a piece of text is for. A theme gives each its colours. */
export const ROLES = [
  'text',
  'muted',
  'border',
  'dimmed',
  'focus',
  'title',
  'group',
  'key',
  'selection',
  'match',
  'attention',
  'prompt',
  'heading',
  'strong',
  'emphasis',
  'code',
  'link',
  'tool',
  'added',
  'removed',
  'added-line',
  'removed-line',
  'added-word',
  'removed-word',
  'ok',
  'warning',
  'error',
  'keyword',
  'string',
  'number',
  'function',
  'comment',
  'system',
  'messages',
] as const;

export type Role = (typeof ROLES)[number];

/** Text with a role. It has not been made inert yet. */
export type Marked = [text: string, role?: Role];
