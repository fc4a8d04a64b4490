/** Puts one entry into a JSON file of the user's, and takes it out again. All else in the file stays as it is. */
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import {
  applyEdits,
  createScanner,
  findNodeAtLocation,
  modify,
  type Node,
  type ParseError,
  parse,
  parseTree,
  printParseErrorCode,
} from 'jsonc-parser/lib/esm/main.js';
import { UserError } from '../base/errors';
import { isFields } from '../base/fields';

export interface JsonEntry {
  file: string;
  keys: [group: string, name: string];
}

/** What it takes to go back. It holds no more of the file than was changed, since the rest may have keys in it. */
export interface Undo {
  /** Of the text as it was left. */
  hash: string;
  /** Makes that text the earlier one. Without it, there was no file. */
  splice?: { offset: number; length: number; content: string };
  hadGroup: boolean;
  earlier?: unknown;
}

const hashOf = (text: string) => createHash('sha256').update(text).digest('hex');

function splitMark(text: string): [mark: string, body: string] {
  return text.startsWith('\ufeff') ? ['\ufeff', text.slice(1)] : ['', text];
}

function groupIn(text: string | undefined, { file, keys: [name] }: JsonEntry) {
  const errors: ParseError[] = [];
  const [, body] = splitMark(text ?? '');
  const whole = parse(body, errors, { allowTrailingComma: true, allowEmptyContent: true });
  if (errors[0]) {
    const line = body.slice(0, errors[0].offset).split('\n').length;
    throw new UserError(
      `${file} is not valid JSON (${printParseErrorCode(errors[0].error)} on line ${line}). Mend it first.`,
    );
  }
  if (whole !== undefined && !isFields(whole))
    throw new UserError(`${file} does not hold a JSON object. Mend it first.`);
  const group = whole?.[name];
  if (group !== undefined && !isFields(group))
    throw new UserError(`"${name}" in ${file} is not an object. Mend it first.`);
  return group;
}

export const valueIn = (text: string | undefined, entry: JsonEntry): unknown => groupIn(text, entry)?.[entry.keys[1]];

function edited(text: string, keys: string[], value: unknown): string {
  const [mark, body] = splitMark(text);
  const indent = /^[ \t]+(?=")/m.exec(body)?.[0] ?? '  ';
  const formattingOptions = { insertSpaces: indent[0] === ' ', tabSize: indent.length };
  // At the start of an object, a new entry does not part the last one from the comment behind it.
  return mark + applyEdits(body, modify(body, keys, value, { formattingOptions, getInsertionIndex: () => 0 }));
}

function spliceBetween(from: string, to: string): Undo['splice'] {
  const shorter = Math.min(from.length, to.length);
  let [start, end] = [0, 0];
  while (start < shorter && from[start] === to[start]) start++;
  while (end < shorter - start && from.at(-1 - end) === to.at(-1 - end)) end++;
  return { offset: start, length: from.length - start - end, content: to.slice(start, to.length - end) };
}

export function withEntry(before: string | undefined, entry: JsonEntry, value: unknown): { text: string; undo: Undo } {
  const group = groupIn(before, entry);
  const text = edited(before ?? '{}\n', entry.keys, value);
  if (!isDeepStrictEqual(valueIn(text, entry), value))
    throw new UserError(`${entry.file} has "${entry.keys.join('" or "')}" twice. Mend it first.`);
  const splice = before === undefined ? undefined : spliceBetween(text, before);
  return { text, undo: { hash: hashOf(text), splice, hadGroup: Boolean(group), earlier: group?.[entry.keys[1]] } };
}

/** Undefined if the file is to go. */
export function withoutEntry(text: string | undefined, entry: JsonEntry, undo: Undo): string | undefined {
  if (text === undefined) return undefined;
  if (hashOf(text) === undo.hash) return undo.splice && applyEdits(text, [undo.splice]);
  const group = groupIn(text, entry);
  if (group?.[entry.keys[1]] === undefined) return text;
  if (undo.earlier !== undefined) return edited(text, entry.keys, undo.earlier);
  const [mark, body] = splitMark(text);
  return mark + removed(body, !undo.hadGroup && Object.keys(group).length === 1 ? [entry.keys[0]] : entry.keys);
}

/** The library's own removal takes the comments around a property with it. */
function removed(body: string, keys: string[]): string {
  const property = findNodeAtLocation(parseTree(body) as Node, keys)?.parent as Node;
  const siblings = property.parent?.children ?? [];
  const endOf = (node: Node) => node.offset + node.length;
  const commaAfter = (node: Node | undefined) => {
    const scanner = createScanner(body, true);
    if (node) scanner.setPosition(endOf(node));
    scanner.scan();
    return node && body[scanner.getTokenOffset()] === ',' ? scanner.getTokenOffset() : undefined;
  };
  const comma = commaAfter(property) ?? commaAfter(siblings[siblings.indexOf(property) - 1]);
  const isAlone = /^,?[ \t]*\r?\n/.test(body.slice(endOf(property)));
  const start = isAlone ? body.slice(0, property.offset).replace(/\r?\n[ \t]*$/, '').length : property.offset;
  return applyEdits(body, [
    { offset: start, length: endOf(property) - start, content: '' },
    ...(comma === undefined ? [] : [{ offset: comma, length: 1, content: '' }]),
  ]);
}
