import path from 'node:path';
import { messageOf, UserError } from '../base/errors';
import { parseMoment } from '../base/text/quantity';
import type { SessionSummary } from '../store/catalog/summary';
import { realFolder } from '../workspace/same-folder';

export interface Query {
  /** Words, and phrases in quotes. */
  text: string;
  repo?: string;
  branch?: string;
  /** A file, or with a slash at its end a folder, that the session changed. */
  file?: string;
  /** Bounds on when the session was last used. */
  since?: number;
  before?: number;
}

// `file:///etc` is an address. A backslash before a filter makes it plain text, and so do quotes around it.
const FILTER = /(?<=^|\s)(?:"[^"]+"(?=\s|$)|(\\?)(repo|branch|file|age|since|before):(?!\/\/)("[^"]+"|\S+))/gi;

function momentIn(filter: string, value: string, now: number): number {
  try {
    return parseMoment(value.replace(/^[<>]/, ''), now);
  } catch (error) {
    throw new UserError(`${messageOf(error)} To find it as text, write \\${filter}.`);
  }
}

/** Takes the filters out of what was typed. The rest is the text. Throws a UserError for an age that is none. */
export function parseQuery(typed: string, now = Date.now()): Query {
  const filters: Omit<Query, 'text'> = {};
  const text = typed.replace(FILTER, (whole: string, escaped: string, name: string | undefined, quoted: string) => {
    if (name === undefined) return whole;
    if (escaped) return whole.slice(1);
    const key = name.toLowerCase();
    const value = quoted.replace(/^"(.+)"$/s, '$1');
    if (key === 'repo' || key === 'branch' || key === 'file') filters[key] = value;
    else {
      const isOlder = key === 'before' || (key === 'age' && value.startsWith('>'));
      filters[isOlder ? 'before' : 'since'] = momentIn(whole, value, now);
    }
    return '';
  });
  return { ...filters, text: text.trim() };
}

export const hasFilters = ({ text, ...filters }: Query): boolean =>
  Object.values(filters).some((value) => value !== undefined);

const plain = (text: string) => text.replaceAll('\\', '/').normalize().toLowerCase();
const holds = (text: string | undefined, part: string | undefined) => !part || plain(text ?? '').includes(plain(part));

/** A session outside a known repository goes by its folder's name, as it was recorded or as it really is. */
export function isInPlace({ repository, gitRoot, cwd, branch }: SessionSummary, query: Query): boolean {
  const { repo = '' } = query;
  const folder = gitRoot ?? cwd;
  const nameOf = (whole: string) => (/[\\/]/.test(repo) ? whole : plain(whole).split('/').at(-1));
  const isInRepo =
    holds(repository, repo) || holds(nameOf(folder), repo) || holds(nameOf(realFolder(folder)), realFolder(repo));
  return isInRepo && holds(branch, query.branch);
}

/** Whole names count, from the end: `auth.ts` fits `src/auth.ts`, and not `src/oauth.ts`. */
export function fileTest(wanted: string): (file: string) => boolean {
  const fits = tailTest(wanted);
  if (!path.isAbsolute(wanted)) return fits;
  const inRealFolder = (file: string) => file.replace(/^.+(?=[\\/][^\\/]*$)/s, (folder) => realFolder(folder));
  const fitsReally = tailTest(inRealFolder(wanted));
  return (file) => fits(file) || fitsReally(inRealFolder(file));
}

function tailTest(wanted: string): (file: string) => boolean {
  const tail = `/${plain(wanted).replace(/^(?:\.{0,2}\/)+/, '')}`;
  return tail.endsWith('/') ? (file) => `/${plain(file)}`.includes(tail) : (file) => `/${plain(file)}`.endsWith(tail);
}
