import fs from 'node:fs';
import { Document, isMap, isNode, parseDocument } from 'yaml';
import { ifExists } from '../../base/errors';
import { type Fields, isFields, textOf } from '../../base/fields';
import { decodeText } from '../../base/text/decode';
import { MAX_YAML_BYTES, parseYaml } from '../../base/text/yaml';
import { readRange } from './log';

/** The keys of `workspace.yaml`, all as text. */
export type Workspace = Record<string, string | undefined>;
/** `null` removes a key. */
export type WorkspaceChanges = Record<string, string | number | boolean | null>;

const textsOf = (fields: Fields): Workspace =>
  Object.fromEntries(
    Object.entries(fields).flatMap(([key, value]) =>
      textOf(value) === '' ? [] : [[key.toLowerCase(), textOf(value)]],
    ),
  );

/** Undefined if the bytes are not a YAML mapping. */
export function parseWorkspace(bytes: Uint8Array): Workspace | undefined {
  try {
    const value = parseYaml(bytes);
    return isFields(value) ? textsOf(value) : undefined;
  } catch {
    return undefined;
  }
}

/** Reads no more than it takes to know that the file is too large. */
export function readWorkspaceBytes(file: string): Buffer | undefined {
  const fd = ifExists(() => fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK));
  if (fd === undefined) return undefined;
  try {
    const stats = fs.fstatSync(fd);
    return readRange(fd, 0, stats.isFile() ? Math.min(stats.size, MAX_YAML_BYTES + 1) : 0);
  } finally {
    fs.closeSync(fd);
  }
}

export function readWorkspace(file: string): Workspace | undefined {
  const bytes = readWorkspaceBytes(file);
  return bytes && parseWorkspace(bytes);
}

/** The file with these keys changed and the rest as it was. One that is missing or damaged starts from `fresh`. */
export function changeWorkspace(
  bytes: Uint8Array | undefined,
  changes: WorkspaceChanges,
  fresh: WorkspaceChanges = {},
): Buffer {
  const existing = bytes && parseWorkspace(bytes) ? parseDocument(decodeText(bytes)) : undefined;
  const isSound = existing && existing.errors.length === 0 && isMap(existing.contents);
  let document: Document = isSound ? existing : new Document({});
  for (const [key, value] of Object.entries(isSound ? changes : { ...fresh, ...changes })) {
    const node = document.get(key, true);
    // What refers to the old value keeps it.
    if (isNode(node) && node.anchor) document = new Document(document.toJS(), { aliasDuplicateObjects: false });
    for (const other of Object.keys(document.toJS()))
      if (other !== key && other.toLowerCase() === key) document.delete(other);
    if (value === null) document.delete(key);
    else document.set(key, document.createNode(value));
  }
  return Buffer.from(document.toString({ lineWidth: 0 }));
}
