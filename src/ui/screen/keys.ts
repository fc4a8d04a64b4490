import type { Background } from '../../base/settings/theme';

/**
 * `name` is a character, or a name such as `enter`, `ctrl+a` or `shift+tab`. `text` is what it types, if anything.
 * A paste is one key, named `paste`.
 */
export interface Key {
  name: string;
  text?: string;
}

/** From the top left corner, which is 0, 0. */
export interface Mouse {
  action: 'click' | 'wheel-up' | 'wheel-down';
  x: number;
  y: number;
}

/** The terminal's answer, when it is asked for its background colour. */
export interface Report {
  background: Background;
}

export type Input = Key | Mouse | Report;

const LABELS: Record<string, string> = {
  enter: '⏎',
  escape: 'Esc',
  up: '↑',
  down: '↓',
  left: '←',
  right: '→',
  ' ': 'Space',
  pageup: 'PgUp',
  pagedown: 'PgDn',
};

export const keyLabel = (name: string): string =>
  name.length === 1 && name !== ' '
    ? name
    : name
        .split('+')
        .map((part) => LABELS[part] ?? part.charAt(0).toUpperCase() + part.slice(1))
        .join('+');
