import Fuse from 'fuse.js';
import type { ListLine } from '../dialog';
import { type Command, slashName } from './command';
import { parseSlash, SLASH_COMMANDS } from './table';

const NAME_COLUMNS = 26;

export const commandLine = ({ slash = '', description }: Command): ListLine => ({
  left: [
    [`/${slash}`.padEnd(NAME_COLUMNS), 'key'],
    [description, 'muted'],
  ],
});

const fuse = new Fuse(SLASH_COMMANDS.map(slashName), { threshold: 0.4, ignoreLocation: true });

/** The commands that someone who has typed this much may mean, likeliest first. */
export function completeSlash(line: string): Command[] {
  const typed = line.replace(/^[/:]/, '').toLowerCase().trim();
  const parsed = parseSlash(line);
  if (parsed?.argument) return [parsed.command];
  const starting = SLASH_COMMANDS.filter((command) => slashName(command).startsWith(typed)).sort((a, b) =>
    slashName(a) < slashName(b) ? -1 : 1,
  );
  const containing = SLASH_COMMANDS.filter((command) => slashName(command).includes(typed));
  const near =
    containing.length > 0
      ? []
      : fuse.search(typed.slice(0, 32)).map(({ refIndex }) => SLASH_COMMANDS[refIndex] as Command);
  return [...new Set([...starting, ...containing, ...near])];
}
