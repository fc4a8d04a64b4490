import { type Fields, isFields, textOf } from '../base/fields';
import type { Shape } from './shapes';
import { EVENT_SHAPES, NAMED_SHAPES, PASSING_TYPES } from './shapes';

const EVENTS = new Map(Object.entries(EVENT_SHAPES));
const PASSING = new Set(PASSING_TYPES);
/** Copilot takes null for absent in optional fields, but not in these. */
const NEVER_NULL = new Set(['agentMetrics', 'commandSegments', 'modelSelectionSource']);
/** Stops the walk of a shape that contains itself. */
const MAX_PATH_LENGTH = 400;

export const shapeOfEvent = (type: string): Shape | undefined => EVENTS.get(type);

/** Whether Copilot only ever shows this kind of event, and never stores it. */
export const isPassing = (type: string): boolean => PASSING.has(type);

export interface Check {
  /** Gets a phrase for each thing that was wrong. */
  problems: string[];
  /** The log is from a newer Copilot, which may know more values than the table does. */
  allowsNewValues: boolean;
}

const resolved = (shape: Shape): Shape => (typeof shape === 'string' ? (NAMED_SHAPES[shape] ?? shape) : shape);

type Field = { key: string; shape: Shape; isRequired: boolean };
const fieldLists = new Map<Shape, Field[]>();

function fieldsIn(shape: Record<string, Shape>): Field[] {
  let fields = fieldLists.get(shape);
  if (!fields) {
    fields = Object.entries(shape).map(([key, own]) => ({
      key: key.replace('?', ''),
      shape: own,
      isRequired: !key.endsWith('?'),
    }));
    fieldLists.set(shape, fields);
  }
  return fields;
}

function toPrimitive(value: unknown, type: string): unknown {
  if (type === 'string') {
    const parts = [value].flat().map((part) => textOf(isFields(part) ? part.text : part));
    return typeof value === 'object' ? (parts.every(Boolean) ? parts.join('') : JSON.stringify(value)) : String(value);
  }
  if (type === 'boolean') return /^(?:true|false|0|1)$/i.test(String(value)) ? /^[t1]/i.test(String(value)) : undefined;
  const number = typeof value === 'object' || value === '' ? Number.NaN : Number(value);
  if (!(Math.abs(number) < 2 ** 63)) return undefined;
  return type === 'integer' ? Math.round(number) : number;
}

function blankOf(given: Shape): unknown {
  const shape = resolved(given);
  if (typeof shape === 'string') return { string: '', boolean: false, integer: 0, number: 0 }[shape] ?? {};
  if (!Array.isArray(shape)) return conform({}, shape, '', { problems: [], allowsNewValues: false });
  if (shape[0].startsWith('either')) return blankOf(shape[1] as Shape);
  return shape[0] === 'oneOf' ? shape[1] : shape[0] === 'list' ? [] : {};
}

/** The constant that tells one object of a union from the others. */
function tagsOf(choice: Shape): [key: string, value: unknown][] {
  const shape = resolved(choice);
  if (typeof shape === 'string' || Array.isArray(shape)) return [];
  return fieldsIn(shape).flatMap(({ key, shape: own, isRequired }) =>
    isRequired && Array.isArray(own) && own[0] === 'oneOf' && own.length === 2 ? [[key, own[1]]] : [],
  );
}

function conformEither(value: unknown, choices: Shape[], isOpen: boolean, path: string, check: Check): unknown {
  const tagged = isFields(value)
    ? choices.filter((choice) => tagsOf(choice).every(([key, tag]) => value[key] === tag))
    : choices;
  if (tagged.length === 0 && (isOpen || check.allowsNewValues)) return value;
  if (tagged.length === 0) return void check.problems.push(`${path} is not of a kind that Copilot knows`);
  const fits = (choice: Shape) => conform(value, choice, path, { ...check, problems: [] }) === value;
  return tagged.length > 1 && tagged.some(fits) ? value : conform(value, tagged[0] as Shape, path, check);
}

function conformFields(value: Fields, shape: Record<string, Shape>, path: string, check: Check): Fields {
  let result = value;
  for (const { key, shape: own, isRequired } of fieldsIn(shape)) {
    const given = value[key];
    const isAbsent = given === undefined || given === null;
    const mayBeNull = own === 'any' || (!isRequired && !NEVER_NULL.has(key));
    if (given === null ? mayBeNull : isAbsent && !isRequired) continue;
    if (isAbsent) check.problems.push(`${path}.${key} is ${given === null ? 'null' : 'missing'}`);
    const mended =
      (isAbsent ? undefined : conform(given, own, `${path}.${key}`, check)) ?? (isRequired ? blankOf(own) : undefined);
    if (mended !== given) result = { ...result, [key]: mended };
  }
  return result;
}

/** The value itself if it has the shape. Otherwise the nearest value that has, or undefined if there is none. */
export function conform(value: unknown, given: Shape, path: string, check: Check): unknown {
  const shape = resolved(given);
  const wrong = (expected: string, instead?: unknown) => {
    check.problems.push(`${path} is not ${expected}`);
    return instead;
  };
  if (shape === 'any' || path.length > MAX_PATH_LENGTH) return value;
  if (value === null || value === undefined) return wrong('set');
  if (typeof shape === 'string') {
    const fits =
      shape === 'integer' ? Number.isInteger(value) && Math.abs(value as number) < 2 ** 63 : typeof value === shape;
    return fits ? value : wrong(shape === 'integer' ? 'an integer' : `a ${shape}`, toPrimitive(value, shape));
  }
  if (!Array.isArray(shape)) {
    if (isFields(value)) return conformFields(value, shape, path, check);
    // A bare text stands for an object's only required field, as with `error: "…"`.
    const [only, ...others] = fieldsIn(shape).filter(({ isRequired }) => isRequired);
    return wrong(
      'an object',
      typeof value === 'string' && only?.shape === 'string' && others.length === 0 ? { [only.key]: value } : undefined,
    );
  }
  const [kind, ...members] = shape;
  if (kind === 'either' || kind === 'eitherKnown') return conformEither(value, members, kind === 'either', path, check);
  if (kind === 'oneOf')
    return typeof value === 'string' && (check.allowsNewValues || members.includes(value))
      ? value
      : wrong('a value that Copilot knows');
  const member = members[0] as Shape;
  if (kind === 'list') {
    const list = Array.isArray(value) ? value : (wrong('a list', [value]) as unknown[]);
    const mended = list.map((item, at) => conform(item, member, `${path}[${at}]`, check));
    return mended.every((item, at) => item === list[at]) ? list : mended.filter((item) => item !== undefined);
  }
  if (!isFields(value)) return wrong('an object');
  const mended = Object.entries(value).map(
    ([key, item]) => [key, conform(item, member, `${path}.${key}`, check)] as const,
  );
  return mended.every(([key, item]) => item === value[key]) ? value : Object.fromEntries(mended);
}
