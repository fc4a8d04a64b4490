import fc from 'fast-check';
import { encodeEvents, sessionStart } from '../../src/events/encode';
import { call, prompt, reply } from './events';

const AWKWARD = [
  'plain',
  '登录你',
  '"quoted"',
  'back\\slash',
  'two\nlines',
  '{"type":"user.message","data":{',
  '}]',
  '😀',
  '\t',
  '\u2028',
];
const words = fc.array(fc.constantFrom(...AWKWARD), { maxLength: 4 }).map((parts) => parts.join(' '));

/** A sound log as its lines. Each prompt, reply and result begins with a marker of its own. */
export const soundLog = fc.array(fc.tuple(words, fc.nat(2)), { minLength: 1, maxLength: 4 }).map((turns) => {
  const id = crypto.randomUUID();
  const markers: string[] = [];
  const marked = (text) => `${(markers[markers.length] = `MK${markers.length}x`)} ${text} end`;
  const nested = { type: 'some.event', data: { deep: true }, id: 'inner' };
  const drafts = turns.flatMap(([text, calls]) => [
    prompt(marked(text)),
    ...Array.from({ length: calls }, () => call('bash', { command: text, nested }, marked(text))).flat(),
    reply(marked(text)),
  ]);
  const lines = encodeEvents([sessionStart(id, { cwd: '/tmp' }), ...drafts], null).split(/(?<=\n)/);
  return { id, markers, lines };
});

const cut = (line: string, at: number) => Buffer.from(line).subarray(0, 1 + (at % (Buffer.byteLength(line) - 2)));
const edited = (change) => (line) => `${JSON.stringify({ ...JSON.parse(line), ...change(JSON.parse(line)) })}\n`;

/** Each turns one line into bytes from which the whole record can still be had. */
export const HARMS = {
  glued: (line) => line.trimEnd(),
  crlf: (line) => line.replace(/\n$/, '\r\n'),
  blankLines: (line) => `\n  \n${line}`,
  bom: (line) => `\ufeff${line}`,
  nulsBefore: (line, n) => '\0'.repeat(1 + (n % 300)) + line,
  nulLine: (line) => `\0\0\0\n${line}`,
  garbage: (line, n) => `${['warning: disk', 'null', '[1]', '{}', '{"a":1}', 'an { open', '"'][n % 7]}\n${line}`,
  pretty: (line) => `${JSON.stringify(JSON.parse(line), null, 2)}\n`,
  rawControls: (line) => line.replace(' end', ' \x1b\t\n end'),
  strayBackslash: (line) => line.replace(' end', ' \\x end'),
  rawSeparator: (line) => line.replace(' end', ' \u2028 end'),
  loneSurrogate: (line) => line.replace(' end', ' \\ud83d end'),
  invalidUtf8: (line) => Buffer.from(Buffer.from(line).toString('latin1').replace(' end', ' \xff\xfe end'), 'latin1'),
  retried: (line, n) => Buffer.concat([cut(line, n), Buffer.from(line)]),
  retriedBelow: (line, n) => Buffer.concat([cut(line, n), Buffer.from(`\n${line}`)]),
  repeated: (line) => line + line,
  noType: edited(({ type }) => (/message|tool/.test(type) ? { type: undefined } : {})),
  hugeNumber: (line) =>
    line.replace('"toolRequests":', '"outputTokens":1e999,$&').replace('"deep":true', '"deep":-1e999'),
  noId: edited(() => ({ id: undefined })),
  badTime: edited(() => ({ timestamp: 'yesterday' })),
  noParent: edited(() => ({ parentId: undefined })),
  wrongTypes: edited(({ data }) => ({
    data: { ...data, messageId: data.messageId && null, success: data.success && 'true' },
  })),
};

/** These lose all or part of the record. */
export const LOSSES = { removed: () => '', torn: (line, n) => Buffer.concat([cut(line, n), Buffer.from('\n')]) };

/** A log with several of these kinds of damage, and the lines that were left alone. */
export const damagedLog = (kinds) =>
  fc
    .tuple(
      soundLog,
      fc.array(fc.tuple(fc.nat(), fc.constantFrom(...Object.keys(kinds)), fc.nat()), { minLength: 1, maxLength: 6 }),
    )
    .map(([log, harms]) => {
      const chosen = new Map(harms.map(([at, kind, n]) => [at % log.lines.length, { kind, n }]));
      const parts = log.lines.map((line, at) =>
        chosen.has(at) ? kinds[chosen.get(at).kind](line, chosen.get(at).n) : line,
      );
      const bytes = Buffer.concat(parts.map((part) => Buffer.from(part)));
      return {
        ...log,
        bytes,
        kinds: log.lines.map((_, at) => chosen.get(at)?.kind),
        [fc.toStringMethod]: () => bytes.toString(),
      };
    });

const FRAGMENTS = [
  '{',
  '}',
  '[',
  ']',
  '"',
  '\\',
  '\\u',
  '\n',
  '\n{"',
  '\r',
  '\0',
  ',',
  ':',
  '\xef\xbb\xbf',
  '\xa0',
  '{"type":"a.b","data":{',
];

/** A damaged log with bytes cut out and put in at any place. */
export const mangledLog = fc
  .tuple(
    damagedLog({ ...HARMS, ...LOSSES }),
    fc.array(fc.tuple(fc.nat(), fc.nat(40), fc.oneof(fc.constantFrom(...FRAGMENTS), fc.string({ unit: 'binary' }))), {
      maxLength: 8,
    }),
  )
  .map(([{ bytes }, splices]) =>
    splices.reduce((log, [place, removed, text]) => {
      const at = (place * 7919) % (log.length + 1);
      return Buffer.concat([log.subarray(0, at), Buffer.from(text, 'latin1'), log.subarray(at + removed)]);
    }, bytes),
  );

/** Seeded and quick. FUZZ_SECONDS=120 runs each property for that long instead, on a new seed. */
export const propertyRuns = (numRuns: number) =>
  process.env.FUZZ_SECONDS
    ? { numRuns: 1e9, interruptAfterTimeLimit: Number(process.env.FUZZ_SECONDS) * 1000 }
    : { numRuns, seed: 7 };
