import fs from 'node:fs';
import { z } from 'zod';
import { ifExists, UserError } from '../../base/errors';
import { decodeText } from '../../base/text/decode';
import { plural } from '../../base/text/format';
import { permissionToRead, resolveGiven } from './access';
import { startOf } from './output';
import { readTextBytes } from './text-file';
import { defineTool } from './tool';

const NOTE_BYTES = 200;

const listFolder = (folder: string) =>
  fs
    .readdirSync(folder, { withFileTypes: true })
    .map((entry) => entry.name + (entry.isDirectory() ? '/' : ''))
    .sort()
    .join('\n');

function pageOf(text: string, [first = 1, last = -1]: number[], maxBytes: number): string {
  const lines = text.replace(/\r?\n$/, '').split(/\r?\n/);
  const from = Math.max(1, Math.trunc(first));
  const to = last < 0 ? lines.length : Math.min(Math.trunc(last), lines.length);
  if (from > to) throw new UserError(`That range is empty. The file has ${plural(lines.length, 'line')}.`);
  const wanted = lines.slice(from - 1, to).join('\n');
  if (Buffer.byteLength(wanted) <= maxBytes) return wanted;
  const start = startOf(wanted, maxBytes - NOTE_BYTES);
  const shown = start.split('\n').length - 1;
  if (shown === 0) return `${start}\n[Line ${from} of ${lines.length} is too long to show whole.]`;
  const whole = start.slice(0, start.lastIndexOf('\n'));
  return `${whole}\n[Lines ${from}-${from + shown - 1} of ${lines.length}. Give view_range for the rest.]`;
}

export const view = defineTool(
  'Read a text file, or list a folder.',
  {
    path: z.string().min(1),
    view_range: z.array(z.number()).max(2).optional().describe('[first, last] line, from 1. -1 is the end.'),
  },
  (args, place) => {
    const file = resolveGiven(args.path, place);
    return {
      permission: permissionToRead([file], place),
      run() {
        const text = ifExists(() => fs.statSync(file))?.isDirectory()
          ? listFolder(file)
          : pageOf(decodeText(readTextBytes(file)), args.view_range ?? [], place.outputBytes);
        return { ok: true, text: text || '(empty)' };
      },
    };
  },
);
