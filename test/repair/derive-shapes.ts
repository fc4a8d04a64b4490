import { definitions } from '../support/schema';

// Where Copilot 1.0.102 loads more than its schema allows, as found by giving it a wrong value for each field.
const SHAPE_TYPE = `/** A primitive type, \`any\`, or the name of another shape; the fields of an object, where \`?\` marks an optional one; or a compound. */
export type Shape =
  | string
  | { [field: string]: Shape }
  | ['oneOf', ...string[]]
  | ['either' | 'eitherKnown' | 'list' | 'map', ...Shape[]];
`;

const UNCHECKED_EVENTS = /^(?:instruction\.|program\.|session\.tool_outcomes_recorded)/;
const UNCHECKED_SHAPES = /^(?:PermissionResult|SystemNotification)$/;
const UNCHECKED_CHOICES =
  /(?:AttachmentGitHub\w+|AttachmentSessionReference|Permission(?:Prompt)?Request(?:Mcp|Memory|CustomTool))$/;
const UNCHECKED_FIELDS =
  /^(?:causalDependencies|programToolCallId|summarizerProgress|attemptMetrics|failureDiagnostics|assistedApprovalAssessment|blockedActions|hasHandler|lineRange)$/;

/** Copilot writes and checks these, but its schema leaves them out. */
const UNPUBLISHED_PERMISSIONS = {
  'previousAllowAllPermissions?': 'boolean',
  'allowAllPermissions?': 'boolean',
  'previousAllowAllPermissionMode?': ['oneOf', 'manual', 'off', 'assisted', 'auto', 'allow-all', 'on'],
  'allowAllPermissionMode?': ['oneOf', 'manual', 'off', 'assisted', 'auto', 'allow-all', 'on'],
};

/** Copilot keeps a member of an unknown kind in every other union. */
const CLOSED_UNIONS = ['ToolExecutionCompleteContent', 'CitationLocation', 'HumanResponseRecordedResponse'];

/** The part of Copilot's published schema that decides whether it loads an event, in the notation of src/repair/shape.ts. */
function deriveShapes() {
  const named = {};
  const shapeOf = (schema) => {
    if (schema.$ref) return referTo(schema.$ref.split('/').pop());
    if (schema.const !== undefined)
      return typeof schema.const === 'string' ? ['oneOf', schema.const] : typeof schema.const;
    if (schema.enum)
      return schema['x-extensible-enum'] || schema.type !== 'string' ? schema.type : ['oneOf', ...schema.enum];
    const choices = schema.anyOf ?? (Array.isArray(schema.type) && schema.type.map((type) => ({ ...schema, type })));
    if (choices) {
      const shapes = choices
        .filter((choice) => !choice.not && choice.type !== 'null' && !UNCHECKED_CHOICES.test(choice.$ref ?? ''))
        .map(shapeOf);
      return shapes.length === 1 ? shapes[0] : ['either', ...shapes];
    }
    if (schema.type === 'array') return ['list', shapeOf(schema.items ?? {})];
    if (schema.type !== 'object') return schema.type ?? 'any';
    if (!schema.properties)
      return [
        'map',
        typeof schema.additionalProperties === 'object' && !mayBeNull(schema.additionalProperties)
          ? shapeOf(schema.additionalProperties)
          : 'any',
      ];
    return Object.fromEntries(
      Object.entries(schema.properties)
        .filter(([key]) => !UNCHECKED_FIELDS.test(key))
        .map(([key, field]) => [schema.required?.includes(key) && !mayBeNull(field) ? key : `${key}?`, shapeOf(field)]),
    );
  };
  const mayBeNull = (field) =>
    [field.type, ...(resolve(field).anyOf ?? []).map(({ type }) => type)].flat().includes('null');
  const resolve = (schema) => (schema.$ref ? definitions[schema.$ref.split('/').pop()] : schema);
  const referTo = (name) => {
    if (UNCHECKED_SHAPES.test(name)) return ['map', 'any'];
    if (name === 'AbortReason' || name.endsWith('FileEditKind')) return 'string';
    if (name in named) return name;
    named[name] = 'any';
    const shape = shapeOf(definitions[name]);
    if (CLOSED_UNIONS.includes(name)) shape[0] = 'eitherKnown';
    if (typeof shape !== 'string') return (named[name] = shape) && name;
    delete named[name];
    return shape;
  };
  const events = {};
  const passing = [];
  for (const { properties, required } of Object.values(definitions)) {
    const type = properties?.parentId && properties.type?.const;
    if (type && required.includes('ephemeral')) passing.push(type);
    else if (type && !UNCHECKED_EVENTS.test(type)) events[type] = shapeOf(resolve(properties.data));
  }
  Object.assign(events['session.permissions_changed'], UNPUBLISHED_PERMISSIONS);
  return { events, named, passing };
}

/** The text of src/repair/shapes.ts. */
export function shapesSource() {
  const { events, named, passing } = deriveShapes();
  const rows = (table) =>
    Object.entries(table).map(([name, shape]) => `  ${JSON.stringify(name)}: ${JSON.stringify(shape)},`);
  return [
    "// biome-ignore-all format: derived from Copilot's event schema (MIT, GitHub) by `npx vitest run -u test/repair/shapes`",
    '',
    SHAPE_TYPE,
    'export const EVENT_SHAPES: Record<string, Shape> = {',
    ...rows(events),
    '};',
    '',
    'export const NAMED_SHAPES: Record<string, Shape> = {',
    ...rows(named),
    '};',
    '',
    `export const PASSING_TYPES = ${JSON.stringify(passing)};`,
    '',
  ].join('\n');
}
