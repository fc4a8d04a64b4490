import { isUtf8 } from 'node:buffer';
import { parse } from 'yaml';
import { messageOf } from '../base/errors';
import { type Fields, isFields } from '../base/fields';
import { decodeText } from '../base/text/decode';
import { inert } from '../base/text/inert';
import { MAX_YAML_ALIASES, MAX_YAML_BYTES, yamlText } from '../base/text/yaml';
import type { SessionSummary } from '../store/catalog/summary';
import { readCheckpoints } from '../store/home/checkpoints';
import { freshWorkspace } from '../store/home/create';
import type { SessionRef } from '../store/home/layout';
import { changeWorkspace, parseWorkspace, type WorkspaceChanges } from '../store/home/workspace';
import { asTimestamp, isTimestamp } from './envelope';
import type { Finding } from './findings';

const TEXT_KEYS = ['id', 'cwd', 'git_root', 'repository', 'branch', 'name', 'client_name'];
const COUNT_KEYS = ['summary_count', 'fork_count'];
const TIME_KEYS = ['created_at', 'updated_at'];
const UNPRINTABLE = /[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x84\x86-\x9f]/;

/** With the types that Copilot sees. Throws what is wrong with the file as a whole. */
function parseTyped(bytes: Buffer): Fields {
  const text = yamlText(bytes);
  if (UNPRINTABLE.test(text)) throw new Error('it has control characters');
  const value = parse(text, { maxAliasCount: MAX_YAML_ALIASES, logLevel: 'error', prettyErrors: false });
  if (!isFields(value)) throw new Error('it has no keys');
  return value;
}

/** Each line that still reads as a key and a value. */
function salvageKeys(bytes: Buffer): Record<string, string> {
  const lines = inert(decodeText(bytes.subarray(0, MAX_YAML_BYTES))).matchAll(/^(\w+): +(\S.*)$/gm);
  const valueIn = (line: string, key: string, raw: string) =>
    /^[|>]/.test(raw) ? undefined : (parseWorkspace(Buffer.from(line))?.[key] ?? raw.replace(/^["']/, ''));
  const known = [...TEXT_KEYS, ...COUNT_KEYS, ...TIME_KEYS, 'user_named'];
  const last = new Map(
    [...lines].filter(([, key = '']) => known.includes(key)).map((match) => [match[1] as string, match]),
  );
  return Object.fromEntries(
    [...last].flatMap(([key, [line, , raw = '']]) => {
      const value = valueIn(line, key, raw);
      return value ? [[key, value]] : [];
    }),
  );
}

/** Valid values for the keys that have none. `texts` has each value as it was written. */
function correctionsOf(
  values: Fields,
  texts: Record<string, string | undefined>,
  fresh: () => WorkspaceChanges,
): WorkspaceChanges {
  const corrections: WorkspaceChanges = {};
  for (const [key, value] of Object.entries({ id: undefined, ...values } as Fields)) {
    const text = texts[key];
    let instead: WorkspaceChanges[string] | undefined;
    if (TEXT_KEYS.includes(key) && typeof value !== 'string') instead = text;
    else if (COUNT_KEYS.includes(key) && !(Number.isSafeInteger(value) && (value as number) >= 0))
      instead = /^\d{1,9}$/.test(text ?? '') ? Number(text) : undefined;
    else if (TIME_KEYS.includes(key) && !isTimestamp(value)) instead = asTimestamp(text);
    else if (key === 'host_type' && value !== 'github' && value !== 'ado') instead = null;
    else if (key === 'user_named' && typeof value !== 'boolean') instead = /^(?:true|yes)$/i.test(text ?? '');
    else continue;
    corrections[key] = instead ?? fresh()[key] ?? null;
  }
  return corrections;
}

/** Undefined if Copilot can read the file. */
export function examineWorkspace(
  ref: SessionRef,
  bytes: Buffer,
  summary: SessionSummary,
): { faults: Finding[]; mended: Buffer } | undefined {
  const fault = (cause: string, remedy: string, line?: number): Finding => ({
    kind: 'workspace',
    file: 'workspace.yaml',
    line,
    cause,
    remedy,
  });
  const fresh = () => ({
    ...freshWorkspace(ref.id, summary, summary.createdAt),
    summary_count: readCheckpoints(ref)[0]?.number ?? 0,
  });
  let values: Fields;
  try {
    values = parseTyped(bytes);
  } catch (error) {
    const kept = salvageKeys(bytes);
    return {
      faults: [
        fault(
          `Copilot cannot read it: ${messageOf(error)}.`,
          'Write it afresh, with the values that can still be read.',
        ),
      ],
      mended: changeWorkspace(undefined, { ...kept, ...correctionsOf(kept, kept, fresh), id: ref.id }, fresh()),
    };
  }
  const text = decodeText(bytes);
  const corrections = correctionsOf(values, parseWorkspace(bytes) ?? {}, fresh);
  const lineOf = (key: string) => text.split('\n').findIndex((line) => line.startsWith(`${key}:`)) + 1 || undefined;
  const faults = Object.keys(corrections).map((key) =>
    fault(
      `Its ${key} is ${key in values ? 'not of the type that Copilot needs' : 'missing'}.`,
      'Put in a valid value.',
      lineOf(key),
    ),
  );
  const mended = faults.length > 0 ? changeWorkspace(bytes, corrections) : Buffer.from(text);
  if (!isUtf8(bytes) || bytes[0] === 0xef)
    faults.unshift(
      fault('It has a byte-order mark or is not UTF-8, which Copilot refuses.', 'Save it as plain UTF-8.', 1),
    );
  return faults.length > 0 ? { faults, mended } : undefined;
}
