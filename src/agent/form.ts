/** The forms with which an agent asks the user something: a flat JSON schema, filled in with typed text. */
import { UserError } from '../base/errors';
import { type Fields, fieldsOf, isFields, listOf, optionalText, parseJson, textOf } from '../base/fields';

export interface FormField {
  name: string;
  title: string;
  type: 'string' | 'boolean' | 'number' | 'integer' | 'array';
  choices: { value: string; label: string }[];
  /** Only its choices are allowed. */
  isClosed: boolean;
  isRequired: boolean;
  /** As it would be typed. It stands for an empty answer. */
  preset?: string;
  range?: { least?: number; most?: number };
}

export const plainField = (choices: readonly string[], isClosed = false): FormField => ({
  name: 'answer',
  title: '',
  type: 'string',
  choices: choices.map((value) => ({ value, label: value })),
  isClosed,
  isRequired: true,
});

function choicesIn(schema: Fields): FormField['choices'] {
  if (schema.type === 'boolean') return plainField(['yes', 'no']).choices;
  const titled = listOf(schema.oneOf ?? schema.anyOf).map(fieldsOf);
  const values = [...listOf(schema.enum), ...titled.map((choice) => choice.const)].map(String);
  const labels = titled.length > 0 ? titled.map(({ title }) => title) : listOf(schema.enumNames);
  return values.map((value, at) => ({ value, label: textOf(labels[at]) || value }));
}

/** A model can make sense of an answer that it did not offer. A program, which `isClosed` is for, cannot. */
export function fieldsIn(schema: unknown, isClosed: boolean): FormField[] {
  const { properties, required } = fieldsOf(schema);
  const all = Object.entries(fieldsOf(properties));
  return all.map(([name, given]) => {
    const field = fieldsOf(given);
    const type = (['boolean', 'number', 'integer', 'array'] as const).find((known) => known === field.type) ?? 'string';
    const choices = choicesIn(type === 'array' ? fieldsOf(field.items) : field);
    const title = [optionalText(field.title) ?? (all.length > 1 && name), field.description].filter(textOf).join(': ');
    const isRequired = all.length === 1 || listOf(required).includes(name);
    const preset =
      type === 'boolean' && field.default !== undefined ? (field.default ? 'yes' : 'no') : field.default?.toString();
    const [least, most] = [field.minimum, field.maximum].map((it) => (typeof it === 'number' ? it : undefined));
    return {
      name,
      title,
      type,
      choices,
      isClosed: isClosed && choices.length > 0,
      isRequired,
      preset,
      range: { least, most },
    };
  });
}

export function wantedBy({ type, range: { least, most } = {} }: FormField): string {
  const kinds = {
    string: 'your answer',
    boolean: 'yes or no',
    array: 'your answers, with commas between',
    number: 'a number',
    integer: 'a whole number',
  };
  return kinds[type] + (least === undefined ? '' : ` from ${least}`) + (most === undefined ? '' : ` up to ${most}`);
}

/** What a typed text means for a field. It throws if the field cannot take it. */
export function valueFor(field: FormField, typed: string): unknown {
  const { name, type, choices, isClosed } = field;
  const text = typed.trim();
  if (type === 'array') return text.split(',').map((item) => valueFor({ ...field, type: 'string' }, item));
  if (type === 'boolean') {
    if (!/^(?:y|yes|true|n|no|false)$/i.test(text)) throw new UserError(`"${name}" takes yes or no.`);
    return /^[yt]/i.test(text);
  }
  if (type !== 'string') {
    const [value, { least = Number.NEGATIVE_INFINITY, most = Number.POSITIVE_INFINITY } = {}] = [
      Number(text),
      field.range,
    ];
    if (text && (type === 'integer' ? Number.isInteger : Number.isFinite)(value) && value >= least && value <= most)
      return value;
    throw new UserError(`"${name}" takes ${wantedBy(field)}.`);
  }
  const chosen = choices.find(({ value }) => value === text) ?? choices.find(({ label }) => label === text);
  if (isClosed && !chosen)
    throw new UserError(`"${name}" takes one of: ${choices.map(({ value }) => value).join(', ')}.`);
  return chosen?.value ?? text;
}

/** The answer to a form with several fields is a JSON object. */
export function fillForm(fields: readonly FormField[], text: string): Fields {
  const [only] = fields;
  if (fields.length <= 1) return only ? { [only.name]: valueFor(only, text) } : {};
  const given = parseJson(text);
  const example = JSON.stringify(Object.fromEntries(fields.map(({ name }) => [name, '…'])));
  if (!isFields(given) || Object.keys(given).some((key) => !fields.some(({ name }) => name === key)))
    throw new UserError(`This question has several fields. Answer with a JSON object: ${example}`);
  return Object.fromEntries(
    fields.flatMap((field) => {
      const typed = String(given[field.name] ?? '') || field.preset;
      if (!typed && field.isRequired) throw new UserError(`"${field.name}" needs an answer.`);
      return typed ? [[field.name, valueFor(field, typed)]] : [];
    }),
  );
}
