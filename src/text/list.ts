/** The first few items, and how many more there are. */
export const listSome = (items: readonly string[], shown = 5): string =>
  items.slice(0, shown).join(', ') + (items.length > shown ? ` and ${items.length - shown} more` : '');
