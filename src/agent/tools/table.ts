import { askUser } from './ask';
import { glob, grep } from './find';
import { recall } from './recall';
import { SHELL_TOOL, shell } from './shell';
import type { Tool } from './tool';
import { view } from './view';
import { create, edit } from './write';

/** No one can tell what a command changes, so plan mode has none. */
export const toolsFor = (isPlanMode: boolean): Record<string, Tool> => ({
  view,
  create,
  edit,
  ...(isPlanMode ? {} : { [SHELL_TOOL]: shell }),
  grep,
  glob,
  recall,
  ask_user: askUser,
});
