import fs from 'node:fs';
import { z } from 'zod';
import { ifExists, UserError } from '../../base/errors';
import { decodeText } from '../../base/text/decode';
import { diffTexts } from '../../base/text/diff';
import {
  needsWriteInPlace,
  readFileState,
  replaceByRename,
  swapFileState,
  writeInPlace,
} from '../../store/journal/file-state';
import { realPathOf } from '../../workspace/containment';
import { isPlan, permissionToRead, permissionToWrite, resolveGiven } from './access';
import { readTextBytes, replaceOnce } from './text-file';
import { defineTool, type PreparedCall, type ToolContext } from './tool';

/** A link that leads nowhere exists too. */
const exists = (file: string) => Boolean(ifExists(() => fs.lstatSync(file)));

/** Copilot's form of a diff for display. */
function displayDiff(file: string, diff: string[]): string {
  const name = file.replaceAll('\\', '/').replace(/^\//, '');
  return `\ndiff --git a/${name} b/${name}\n--- a/${name}\n+++ b/${name}\n${diff.join('\n')}\n`;
}

/** The file keeps its mode, its owner and its hard links. */
function writeThroughLinks(file: string, bytes: Buffer): void {
  const real = realPathOf(file) ?? file;
  const current = readFileState(real);
  if (current?.kind !== 'file')
    replaceByRename(
      real,
      (draft) => fs.writeFileSync(draft, bytes, { flush: true }),
      () => !exists(real),
    );
  else if (needsWriteInPlace(real)) writeInPlace(real, bytes);
  else swapFileState(real, current, { ...current, bytes });
}

function prepareWrite(file: string, before: Buffer | undefined, after: Buffer, place: ToolContext): PreparedCall {
  // A line end that the file did not have before is part of the change, and has to show.
  const lineEnd = before?.includes('\r\n') ? '\n' : '\r\n';
  const shown = (bytes?: Buffer) => (bytes ? decodeText(bytes).replaceAll('\r\n', lineEnd) : '');
  const diff = diffTexts(shown(before), shown(after));
  return {
    permission: permissionToWrite(before ? 'Edit' : 'Create', file, diff, place),
    file,
    run() {
      const isUnchanged = before ? ifExists(() => fs.readFileSync(file))?.equals(before) : !exists(file);
      if (!isUnchanged) throw new UserError(`${file} changed while the user was being asked. View it again.`);
      // Replacing by rename would get past a read-only mode.
      if (before) fs.accessSync(file, fs.constants.W_OK);
      writeThroughLinks(file, after);
      return {
        ok: true,
        text: before ? `File ${file} updated with changes.` : `Created file ${file}.`,
        detail: displayDiff(file, diff),
        edited: { path: file, kind: before ? 'edit' : 'create' },
      };
    },
  };
}

export const create = defineTool(
  'Create a file that does not exist yet, and its folders.',
  { path: z.string().min(1), file_text: z.string() },
  (args, place) => {
    const file = resolveGiven(args.path, place);
    if (exists(file) && !isPlan(file, place)) throw new UserError(`${file} already exists. Use edit.`);
    return prepareWrite(file, exists(file) ? readTextBytes(file) : undefined, Buffer.from(args.file_text), place);
  },
);

export const edit = defineTool(
  'Replace old_str, which must occur exactly once in the file, with new_str.',
  { path: z.string().min(1), old_str: z.string().min(1), new_str: z.string() },
  (args, place) => {
    const file = resolveGiven(args.path, place);
    try {
      const before = readTextBytes(file);
      return prepareWrite(file, before, replaceOnce(before, args.old_str, args.new_str), place);
    } catch (error) {
      // An edit's error reveals what the file holds, so it needs the same permission as reading the file.
      return { permission: permissionToRead([file], place), run: () => Promise.reject(error) };
    }
  },
);
