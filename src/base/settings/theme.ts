import fs from 'node:fs';
import path from 'node:path';
import auto from '../../../themes/auto.yaml';
import dark from '../../../themes/dark.yaml';
import highContrast from '../../../themes/high-contrast.yaml';
import light from '../../../themes/light.yaml';
import type { Environment } from '../environment';
import { ifExists, UserError } from '../errors';
import type { Role } from '../text/roles';

/** Colours are xterm's 256. One that is absent is left as it was. */
export interface Style {
  fg?: number;
  bg?: number;
  bold?: boolean;
  underline?: boolean;
  inverse?: boolean;
}

export type Theme = Record<Role, Style>;

export interface ThemeSource {
  palette: Record<string, string>;
  roles: Record<string, string>;
}

export const BUILT_IN_THEMES = new Map<string, ThemeSource>([
  ['auto', auto],
  ['dark', dark],
  ['light', light],
  ['high-contrast', highContrast],
]);

/** A role is words such as `black on yellow bold`. */
function styleOf(role: string, { roles, palette }: ThemeSource, origin: string): Style {
  const style: Style = {};
  let target: 'fg' | 'bg' = 'fg';
  for (const word of (roles[role] as string).split(/\s+/)) {
    if (word === 'bold' || word === 'underline' || word === 'inverse') style[word] = true;
    else if (word === 'on') target = 'bg';
    else if (Object.hasOwn(palette, word)) style[target] = Number(palette[word]);
    else if (word !== 'default')
      throw new UserError(`${origin}: roles.${role} uses "${word}", which is not in the palette.`);
  }
  return style;
}

const compile = (source: ThemeSource, origin: string) =>
  Object.fromEntries(Object.keys(source.roles).map((role) => [role, styleOf(role, source, origin)])) as Theme;

function withoutColour(theme: Theme): Theme {
  const plain = Object.fromEntries(
    Object.entries(theme).map(([role, { bold, underline }]) => [role, { bold, underline }]),
  ) as Theme;
  return {
    ...plain,
    selection: { inverse: true },
    attention: { inverse: true },
    match: { bold: true, underline: true },
    focus: { bold: true },
    'added-word': { inverse: true },
    'removed-word': { inverse: true },
  };
}

/** The user's theme files, by lower-case name. */
function ownThemes({ configDir }: Environment): Map<string, string> {
  const dir = path.join(configDir, 'themes');
  const files = (ifExists(() => fs.readdirSync(dir)) ?? []).filter((file) => /\.ya?ml$/i.test(file));
  return new Map(files.map((file) => [path.parse(file).name.toLowerCase(), path.join(dir, file)]));
}

export const themeNames = (environment: Environment): string[] => [
  ...new Set([...BUILT_IN_THEMES.keys(), ...ownThemes(environment).keys()]),
];

/** What a user's theme leaves out comes from the theme that it extends. */
async function readOwnTheme(file: string): Promise<ThemeSource> {
  const own = (await import('./parse')).parseTheme(file, fs.readFileSync(file), [...BUILT_IN_THEMES.keys()]);
  const base = BUILT_IN_THEMES.get(own.extends ?? 'dark') as ThemeSource;
  return { palette: { ...base.palette, ...own.palette }, roles: { ...base.roles, ...own.roles } };
}

export type Background = 'dark' | 'light';

/** What `auto` becomes once the terminal has told its background. It keeps the terminal's own text colours. */
const BY_BACKGROUND: Record<Background, ThemeSource> = {
  dark,
  light: { ...light, roles: { ...light.roles, text: 'default' } },
};

export async function loadTheme(environment: Environment, name: string, background?: Background): Promise<Theme> {
  const key = name.trim().toLowerCase();
  const file = ownThemes(environment).get(key);
  const source = file
    ? await readOwnTheme(file)
    : key === 'auto' && background
      ? BY_BACKGROUND[background]
      : BUILT_IN_THEMES.get(key);
  if (!source) {
    throw new UserError(
      `There is no theme "${name}". Choose from ${themeNames(environment).join(', ')}, or add one in ${path.join(environment.configDir, 'themes')}.`,
    );
  }
  const theme = compile(source, file ?? key);
  return environment.variables.NO_COLOR ? withoutColour(theme) : theme;
}
