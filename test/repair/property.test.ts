import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { examineLog } from '../../src/repair/examine-log';
import { summarize } from '../../src/store/catalog/summarize';
import { damagedLog, HARMS, LOSSES, mangledLog, propertyRuns, soundLog } from '../support/damage';
import { sandbox } from '../support/sandbox';
import { schemaFaults } from '../support/schema';

function workbench() {
  const ref = sandbox().addSession([]);
  const examine = (bytes) => {
    fs.writeFileSync(ref.log, bytes);
    return examineLog(ref, summarize(ref), false, { withEdit: true });
  };
  /** The repaired log, which has to need no second repair. */
  const repaired = (bytes) => {
    const { edit } = examine(bytes);
    const log = edit ? Buffer.concat([bytes.subarray(0, edit.at), edit.bytes]) : bytes;
    expect(examine(log).faults).toEqual([]);
    const text = new TextDecoder('utf-8', { fatal: true }).decode(log);
    expect(text).toMatch(/\n$/);
    expect(text).not.toMatch(/[\u2028\0]/);
    const events = text.split('\n').flatMap((line) => (line.trim() ? JSON.parse(line) : []));
    expect(events[0].type).toBe('session.start');
    return { text, events };
  };
  return { examine, repaired };
}

function unansweredCalls(events) {
  const open = new Set();
  return events.flatMap(({ type, data }) => {
    if (type === 'tool.execution_complete') open.delete(data.toolCallId);
    if (type !== 'user.message' && type !== 'assistant.message') return [];
    const left = [...open];
    open.clear();
    for (const { toolCallId } of data.toolRequests ?? []) open.add(toolCallId);
    return left;
  });
}

const markersIn = (text) => text.match(/MK\d+x/g) ?? [];

test('a sound log has no fault', () => {
  const { examine } = workbench();
  fc.assert(
    fc.property(
      soundLog,
      ({ lines }) =>
        void expect(examine(lines.join(''))).toEqual({ faults: [], oversized: [], remarks: expect.anything() }),
    ),
    propertyRuns(30),
  );
});

test('after any mix of damage each message is there once and in order, calls are paired, and sound lines keep their bytes', () => {
  const { repaired } = workbench();
  fc.assert(
    fc.property(damagedLog({ ...HARMS, ...LOSSES }), ({ bytes, lines, kinds }) => {
      const { text, events } = repaired(bytes);
      const lost = lines.filter((_, at) => kinds[at] in LOSSES).flatMap(markersIn);
      const kept = (log) => markersIn(log).filter((marker) => !lost.includes(marker));
      expect(kept(text)).toEqual(kept(lines.join('')));
      expect(schemaFaults(events)).toEqual([]);
      expect(unansweredCalls(events)).toEqual([]);
      for (const [at, line] of lines.entries()) if (!kinds[at]) expect(text).toContain(line);
    }),
    propertyRuns(250),
  );
});

test('results that were moved anywhere end up with their calls', () => {
  const { repaired } = workbench();
  fc.assert(
    fc.property(soundLog, fc.infiniteStream(fc.nat()), ({ lines, markers }, numbers) => {
      const isResult = (line) => line.startsWith('{"type":"tool.execution_complete"');
      const moved = lines.filter((line) => !isResult(line));
      for (const line of lines.filter(isResult)) moved.splice(numbers.next().value % (moved.length + 1), 0, line);
      const { text, events } = repaired(Buffer.from(moved.join('')));
      expect(markersIn(text)).toEqual(markers);
      expect(unansweredCalls(events)).toEqual([]);
    }),
    propertyRuns(60),
  );
});

test('any bytes at all are repaired in one go', () => {
  const { repaired } = workbench();
  fc.assert(
    fc.property(mangledLog, (bytes) => void repaired(bytes)),
    propertyRuns(250),
  );
});

/** Each breaks a record's structure at some place, and leaves the words on both sides. */
const BREAKS = {
  headless: (line, at) => line.slice(at),
  tailless: (line, at) => `${line.slice(0, at)}\n`,
  zeroedHead: (line, at) => '\0'.repeat(at) + line.slice(at),
  hole: (line, at, n) => `${line.slice(0, at)}\0\0${line.slice(Math.min(at + (n % 60), line.length - 1))}`,
  lostByte: (line, at) => line.slice(0, at) + line.slice(at + 1),
  strayByte: (line, at, n) => line.slice(0, at) + '"{}[,:\\?'[n % 8] + line.slice(at),
  interrupted: (line, at) => `${line.slice(0, at)}\n{"type":"other.writer","data":{}}\n${line.slice(at)}`,
  typeless: (line) => line.replace(/"type":"[\w.]+",/, ''),
  bare: (line) => line.replace(/,"id":"[\w-]{36}".*/, '}'),
};

test('wherever records are broken, the words of each prompt and reply that are still there survive a repair', () => {
  const { repaired } = workbench();
  const breaks = fc.array(fc.tuple(fc.nat(), fc.constantFrom(...Object.keys(BREAKS)), fc.nat()), { minLength: 1 });
  fc.assert(
    fc.property(soundLog, breaks, ({ lines }, chosen) => {
      const harms = new Map(chosen.map(([at, kind, n]) => [at % lines.length, { kind, n }]));
      const broken = lines.map((line, at) => {
        const { kind, n } = harms.get(at) ?? {};
        return kind ? BREAKS[kind](line, (n * 7919) % (line.length - 1), n) : line;
      });
      const shown = broken.filter((line, at) => line !== lines[at]).join('');
      const said = broken.filter((_, at) => /^\{"type":"(?:user|assistant)\.message/.test(lines[at]));
      const { text, events } = repaired(Buffer.from(broken.join('')));
      expect(markersIn(text), shown).toEqual(expect.arrayContaining(said.flatMap(markersIn)));
      // The halves of two neighbours may read as one record. Otherwise no one else's words become a prompt.
      if ([...harms.keys()].some((at) => harms.has(at + 1))) return;
      const asked = lines.filter((line) => line.startsWith('{"type":"user.message')).flatMap(markersIn);
      const prompts = events.filter(({ type }) => type === 'user.message').map(({ data }) => data.content);
      expect(asked, shown).toEqual(expect.arrayContaining(prompts.flatMap(markersIn)));
    }),
    propertyRuns(400),
  );
});

const ENCODINGS = {
  utf8: (text) => Buffer.from(text),
  utf8OnANewLine: (text) => Buffer.from(`\n${text}`),
  little: (text) => Buffer.from(text, 'utf16le'),
  markedLittle: (text) => Buffer.from(`\ufeff${text}`, 'utf16le'),
  big: (text) => Buffer.from(text, 'utf16le').swap16(),
  markedBig: (text) => Buffer.from(`\ufeff${text}`, 'utf16le').swap16(),
};

test('a log that changes its encoding between records is repaired to the very same events', () => {
  const { repaired } = workbench();
  const names = fc.constantFrom(...Object.keys(ENCODINGS));
  fc.assert(
    fc.property(soundLog, names, names, fc.nat(), ({ lines }, first, second, n) => {
      // With no mark, nothing tells a change of byte order from a lost byte.
      fc.pre(first.startsWith('utf8') || !/^(?:little|big)$/.test(second));
      const at = 1 + (n % (lines.length - 1));
      const bytes = Buffer.concat([
        ENCODINGS[first](lines.slice(0, at).join('')),
        ENCODINGS[second](lines.slice(at).join('')),
      ]);
      expect(repaired(bytes).events).toEqual(lines.map((line) => JSON.parse(line)));
    }),
    propertyRuns(100),
  );
});
