import fs from 'node:fs';
import path from 'node:path';
import fastGlob from 'fast-glob';
import ignore from 'ignore';
import { z } from 'zod';
import { inSlices } from '../../base/async';
import { Cancelled, ifExists, UserError } from '../../base/errors';
import { plural } from '../../base/text/format';
import { displayPath } from '../../events/paths';
import { withSlashes } from '../../workspace/glob';
import { listFiles } from '../../workspace/list';
import { permissionToRead, resolveGiven } from './access';
import type { LineSearch } from './grep';
import { searchLines } from './grep';
import { defineTool, type PreparedCall, type ToolContext } from './tool';

const TIME_LIMIT_SECONDS = 60;
const MAX_LINES = 20_000;
const SLICE_MS = 10;

const paths = z
  .union([z.string(), z.array(z.string())])
  .optional()
  .describe('Files or folders. Default: the working folder.');

/** By the rules of `.gitignore`, as in ripgrep: a pattern with no slash fits at any depth. */
function globMatcher(glob: string | undefined): (file: string) => boolean {
  if (!glob) return () => true;
  const tasks = fastGlob.generateTasks(glob.replace(/^!/, '').replace(/^\.\//, '/'));
  // Brackets may also be part of a name, as in app/[id]/page.tsx.
  const patterns = tasks.flatMap((task) => task.positive).flatMap((one) => [one, one.replace(/(?<!\\)[[\]]/g, '\\$&')]);
  const matcher = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  return (file) => matcher.ignores(file) !== glob.startsWith('!');
}

/** The files under these roots, and notes on what is missing. A root that is a file is taken as it is. */
async function filesUnder(roots: readonly string[], glob: string | undefined) {
  const fits = globMatcher(glob);
  const files = new Set<string>();
  const notes: string[] = [];
  for (const root of roots) {
    const stats = ifExists(() => fs.statSync(root));
    if (!stats) throw new UserError(`${root} does not exist.`);
    if (!stats.isDirectory()) files.add(root);
    else {
      const listed = await listFiles(root);
      if (listed.isTruncated) notes.push(`[${root} has too many files to look at them all.]`);
      await inSlices(listed.files, SLICE_MS, (file) => fits(file) && files.add(path.join(root, file)));
    }
  }
  return { files: [...files], notes };
}

interface Wanted {
  glob?: string;
  /** Without it, the files are only listed. */
  search?: LineSearch;
  limit?: number;
}

function prepareScan(given: string | string[] | undefined, wanted: Wanted, place: ToolContext): PreparedCall {
  const named = [given ?? []].flat();
  const roots = [...new Set((named.length > 0 ? named : ['.']).map((root) => resolveGiven(root, place)))];
  const most = Math.min(wanted.limit || MAX_LINES, MAX_LINES);
  return {
    permission: permissionToRead(roots, place),
    async run({ signal }) {
      const { search } = wanted;
      const { files, notes } = await filesUnder(roots, wanted.glob);
      const deadline = AbortSignal.timeout(TIME_LIMIT_SECONDS * 1000);
      const scope = { files, named: roots, cwd: place.cwd, most, signal: AbortSignal.any([signal, deadline]) };
      const { lines, secrets } = search
        ? await searchLines(search, scope).catch((error) => {
            if (deadline.aborted) throw new UserError(`The search was ended after ${TIME_LIMIT_SECONDS} s. Narrow it.`);
            throw signal.aborted ? new Cancelled() : error;
          })
        : { lines: files.slice(0, most + 1).map((file) => displayPath(place.cwd, file)), secrets: 0 };
      if (lines.length > most) notes.push(`[There are more than these ${plural(most, 'line')}.]`);
      if (secrets > 0) notes.push(`[Skipped ${plural(secrets, 'file')} that may hold secrets.]`);
      return { ok: true, text: [...(lines.length > 0 ? lines.slice(0, most) : ['No matches.']), ...notes].join('\n') };
    },
  };
}

const around = z.number().min(0).max(100).optional();

export const grep = defineTool(
  'Search file contents by regular expression, line by line. Ignored, binary and secret files are skipped.',
  {
    pattern: z.string().min(1),
    paths,
    glob: z.string().optional().describe('Only such files, as in *.{ts,tsx}.'),
    output_mode: z.enum(['content', 'files_with_matches', 'count']).default('content'),
    '-i': z.boolean().optional().describe('Ignore case.'),
    '-A': around,
    '-B': around,
    '-C': around.describe('Lines of context. -A is after only, and -B before.'),
    head_limit: z.number().min(0).optional(),
  },
  (args, place) => {
    const search = {
      pattern: args.pattern,
      ignoresCase: Boolean(args['-i']),
      mode: args.output_mode,
      before: Math.trunc(args['-B'] ?? args['-C'] ?? 0),
      after: Math.trunc(args['-A'] ?? args['-C'] ?? 0),
    };
    return prepareScan(
      args.paths,
      { glob: args.glob && withSlashes(args.glob), search, limit: args.head_limit },
      place,
    );
  },
);

export const glob = defineTool(
  'List the files that fit a pattern such as src/**/*.ts. Ignored files are skipped.',
  { pattern: z.string().min(1), paths },
  (args, place) => {
    const pattern = withSlashes(args.pattern);
    if (!path.isAbsolute(pattern) && !pattern.startsWith('../'))
      return prepareScan(args.paths, { glob: pattern }, place);
    const parts = pattern.split('/');
    const fixed = parts.findIndex((part, index) => /[*?[{]/.test(part) || index === parts.length - 1);
    return prepareScan(`${parts.slice(0, fixed).join('/')}/`, { glob: `/${parts.slice(fixed).join('/')}` }, place);
  },
);
