import fs from 'node:fs';
import path from 'node:path';
import { z } from 'zod';
import { ifExists, messageOf, UserError } from '../../base/errors';
import { withThread } from '../../base/threads';
import { permissionToRead, resolveGiven } from './access';
import type { FileScan, ScanService } from './scan.worker';
import { defineTool, type PreparedCall, type ToolContext } from './tool';

const TIME_LIMIT_SECONDS = 60;

const paths = z
  .union([z.string(), z.array(z.string())])
  .optional()
  .describe('Files or folders. Default: the working folder.');

/** On a thread of its own, because only ending a thread stops a regular expression that never finishes. */
function prepareScan(
  given: string | string[] | undefined,
  scan: Omit<FileScan, 'roots' | 'cwd'>,
  place: ToolContext,
): PreparedCall {
  const named = [given ?? []].flat();
  const roots = [...new Set((named.length > 0 ? named : ['.']).map((root) => resolveGiven(root, place)))];
  return {
    permission: permissionToRead(roots, place),
    async run({ signal }) {
      const missing = roots.find((root) => !ifExists(() => fs.statSync(root)));
      if (missing) throw new UserError(`${missing} does not exist.`);
      const deadline = AbortSignal.timeout(TIME_LIMIT_SECONDS * 1000);
      const text = await withThread<ScanService, string>(
        'scan',
        (thread) => thread.call('scan', { ...scan, roots, cwd: place.cwd }),
        { signal: AbortSignal.any([signal, deadline]) },
      ).catch((error) => {
        throw deadline.aborted
          ? new UserError(`The search was ended after ${TIME_LIMIT_SECONDS} s. Narrow it.`)
          : error;
      });
      return { ok: true, text };
    },
  };
}

/** Models also write ripgrep's `(?i)`, and escapes that only the older syntax accepts. */
function patternOf(given: string, ignoresCase = false): RegExp {
  const source = given.replace(/^\(\?i\)/, '');
  const flags = `m${ignoresCase || source !== given ? 'i' : ''}`;
  try {
    return new RegExp(source, /\\[pP]\{/.test(source) ? `${flags}u` : flags);
  } catch (error) {
    throw new UserError(`${messageOf(error)}.`);
  }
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
      pattern: patternOf(args.pattern, args['-i']),
      mode: args.output_mode,
      before: Math.trunc(args['-B'] ?? args['-C'] ?? 0),
      after: Math.trunc(args['-A'] ?? args['-C'] ?? 0),
    };
    return prepareScan(args.paths, { glob: args.glob, search, limit: args.head_limit }, place);
  },
);

export const glob = defineTool(
  'List the files that fit a pattern such as src/**/*.ts. Ignored files are skipped.',
  { pattern: z.string().min(1), paths },
  (args, place) => {
    if (!path.isAbsolute(args.pattern) && !args.pattern.startsWith('../'))
      return prepareScan(args.paths, { glob: args.pattern }, place);
    const parts = args.pattern.split(/[\\/]/);
    const fixed = parts.findIndex((part, index) => /[*?[{]/.test(part) || index === parts.length - 1);
    return prepareScan(`${parts.slice(0, fixed).join('/')}/`, { glob: `/${parts.slice(fixed).join('/')}` }, place);
  },
);
