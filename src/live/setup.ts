/** Plans and applies `connect` and `disconnect`. */
import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { atBestEffort, explain, ifExists, UserError } from '../base/errors';
import { fieldsOf, listOf, textOf } from '../base/fields';
import { PRIVATE_FILE, readVersioned, writePrivate, writeVersioned } from '../base/files';
import { addressFolder } from '../store/home/hold';
import { dataDir } from '../store/home/layout';
import { extensionFile, flagEntry, isInstalled, recordFile, serverEntry } from './installed';
import { type JsonEntry, type Undo, valueIn, withEntry, withoutEntry } from './json-entry';
import { PARTS, type Part } from './protocol';

/** The build defines it. */
declare const BUNDLE_DIR: string;

const VERSION = 1;
const HEADER = '// Written by `ctxdeck connect`, which replaces any edit. `ctxdeck disconnect` removes it.\n';

interface ConnectionRecord {
  flag?: Undo;
  server?: Undo;
  hadExtensionsFolder: boolean;
}

/** A text that is undefined stands for no file. */
export interface FileChange {
  file: string;
  before?: string;
  after?: string;
  part?: Part;
  /** For a file of the user's: the entry that changes, and its values. */
  entry?: { name: string; from: unknown; to: unknown };
}

export interface SetupPlan {
  action: 'connect' | 'disconnect';
  home: string;
  changes: FileChange[];
  record: ConnectionRecord;
}

function readExactly(file: string): string | undefined {
  const bytes = ifExists(() => fs.readFileSync(file));
  if (bytes && (!isUtf8(bytes) || bytes.includes(0)))
    throw new UserError(`${file} is not UTF-8. Save it as that first.`);
  return bytes?.toString();
}

const readRecord = (home: string) => readVersioned<ConnectionRecord>(recordFile(home), VERSION);

/** It needs nothing of ctxdeck, so it does no harm once ctxdeck is uninstalled. */
const extensionText = (home: string, part: Part) =>
  `${HEADER}const ADDRESS_FOLDER = ${JSON.stringify(addressFolder(home))};\n${fs.readFileSync(path.join(BUNDLE_DIR, `${part}.extension.mjs`), 'utf8')}`;

const serverOf = (home: string) => ({
  type: 'local',
  command: process.execPath,
  args: [path.resolve(BUNDLE_DIR, '../bin/ctxdeck.js'), 'mcp', '--home', home],
  tools: ['*'],
});

function entryChange(entry: JsonEntry, before: string | undefined, after: string | undefined): FileChange {
  const values = { name: entry.keys.join('.'), from: valueIn(before, entry), to: valueIn(after, entry) };
  return { file: entry.file, before, after, entry: values };
}

const isChange = ({ before, after }: FileChange) => before !== after;

/** The second extension is brought up to date if it is there, also without `withPermissions`. */
export function planConnect(home: string, withPermissions: boolean): SetupPlan {
  const record = readRecord(home) ?? { hadExtensionsFolder: fs.existsSync(path.join(home, 'extensions')) };
  const parts = PARTS.filter((part) => part === 'session' || withPermissions || isInstalled(home, part));
  const changes = parts.map((part): FileChange => {
    const file = extensionFile(home, part);
    const before = readExactly(file);
    if (before !== undefined && !before.startsWith(HEADER))
      throw new UserError(`${file} is not ctxdeck's. Move it away first.`);
    return { file, before, after: extensionText(home, part), part };
  });
  for (const [name, entry, value] of [
    ['flag', flagEntry(home), true],
    ['server', serverEntry(home), serverOf(home)],
  ] as const) {
    const before = readExactly(entry.file);
    if (isDeepStrictEqual(valueIn(before, entry), value)) continue;
    const earlier = record[name];
    const { text, undo } = withEntry(earlier ? withoutEntry(before, entry, earlier) : before, entry, value);
    record[name] = undo;
    changes.push(entryChange(entry, before, text));
  }
  return { action: 'connect', home, changes: changes.filter(isChange), record };
}

/** A flag that was on before `connect` stays on. */
export function planDisconnect(home: string): SetupPlan {
  const record = readRecord(home) ?? { hadExtensionsFolder: true };
  const changes = PARTS.flatMap((part): FileChange[] => {
    const file = extensionFile(home, part);
    const before = readExactly(file);
    return before?.startsWith(HEADER) ? [{ file, before, part }] : [];
  });
  const isOwnServer = (value: unknown) => /ctxdeck\.js$/.test(textOf(listOf(fieldsOf(value).args)[0]));
  for (const [entry, undo, isOwn] of [
    [flagEntry(home), record.flag, (value: unknown) => value === true],
    [serverEntry(home), record.server ?? { hash: '', hadGroup: true }, isOwnServer],
  ] as const) {
    const before = undo && readExactly(entry.file);
    if (undo && isOwn(valueIn(before, entry)))
      changes.push(entryChange(entry, before, withoutEntry(before, entry, undo)));
  }
  return { action: 'disconnect', home, changes: changes.filter(isChange), record };
}

/** A file that is a link, as into a repository of dotfiles, stays one, and keeps its mode. */
function write({ file, after }: FileChange): void {
  const target = ifExists(() => fs.realpathSync(file)) ?? file;
  const mode = ifExists(() => fs.statSync(target).mode) ?? PRIVATE_FILE;
  if (after === undefined) fs.rmSync(file, { force: true });
  else {
    writePrivate(target, after);
    fs.chmodSync(target, mode);
  }
}

export function applySetup({ action, home, changes, record }: SetupPlan): void {
  const moved = changes.find(({ file, before }) => readExactly(file) !== before);
  if (moved) throw new UserError(`${moved.file} has changed since the preview, so nothing was done. Try again.`);
  // First, so that `disconnect` can take back a `connect` that got only part of the way.
  if (action === 'connect') writeVersioned(recordFile(home), VERSION, record);
  for (const change of changes) write(change);
  if (action === 'connect') return;
  // Without their addresses, the extensions that still run cannot be reached.
  fs.rmSync(addressFolder(home), { recursive: true, force: true });
  fs.rmSync(recordFile(home), { force: true });
  const folders = PARTS.map((part) => path.dirname(extensionFile(home, part)));
  if (!record.hadExtensionsFolder) folders.push(path.join(home, 'extensions'));
  for (const folder of [...folders, dataDir(home)]) atBestEffort(() => fs.rmdirSync(folder));
}

/** What is wrong with the connection, as sentences. There are none if it is sound, or was never made. */
export function connectionProblems(home: string): string[] {
  if (!fs.existsSync(recordFile(home)) && !PARTS.some((part) => isInstalled(home, part))) return [];
  try {
    return planConnect(home, false).changes.flatMap(({ file, before, part, entry }) => {
      const mend = (problem: string) => `${problem} \`ctxdeck connect\` mends that.`;
      if (part) return mend(`The extension ${file} is ${before === undefined ? 'missing' : 'out of date'}.`);
      if (entry?.to === true) return mend(`Copilot loads no extension, because ${entry.name} is not on in ${file}.`);
      if (entry?.from === undefined) return mend(`${file} has no entry for ctxdeck's recall.`);
      // Another Node, or another copy of ctxdeck, does as well while it is there.
      const { command, args } = fieldsOf(entry.from);
      const gone = [command, listOf(args)[0]].map(textOf).find((name) => path.isAbsolute(name) && !fs.existsSync(name));
      return gone ? mend(`The entry for recall in ${file} starts ${gone}, which no longer exists.`) : [];
    });
  } catch (error) {
    return [`The connection to Copilot cannot be checked: ${explain(error)}`];
  }
}
