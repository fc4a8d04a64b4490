import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import Ajv from 'ajv';
import addFormats from 'ajv-formats';

const runtime = createRequire(new URL('../copilot/', import.meta.url)).resolve(
  `@github/copilot-sdk-${process.platform}-${process.arch}/package.json`,
);
const schema = JSON.parse(
  fs.readFileSync(path.join(path.dirname(runtime), 'schemas/session-events.schema.json'), 'utf8'),
);
const ajv = addFormats(new Ajv({ strict: false, allErrors: true, logger: false })).addSchema(schema, 'events');

export const definitions = schema.definitions;
const nameOf = (type: string) =>
  Object.keys(definitions).find(
    (name) => definitions[name].properties?.type?.const === type && definitions[name].properties.parentId,
  );

/** What Copilot's published schema has against these events. Empty if it accepts them all. */
export const schemaFaults = (events: { type: string }[]): string[] =>
  events.flatMap((event) => {
    const name = nameOf(event.type);
    if (!name) return `${event.type}: not a type that Copilot knows`;
    const validate = ajv.getSchema(`events#/definitions/${name}`);
    return validate(event)
      ? []
      : validate.errors.map(
          (error) => `${event.type}${error.instancePath}: ${error.message} ${JSON.stringify(error.params)}`,
        );
  });
