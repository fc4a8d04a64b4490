import fs from 'node:fs';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { examineLog } from '../../src/repair/examine-log';
import { summarize } from '../../src/store/summarize';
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
