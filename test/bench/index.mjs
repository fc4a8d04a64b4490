// A long log that was read before and has grown since, beside the first release, which had no index.
import fs from 'node:fs';
import path from 'node:path';
import { BIN, median } from './bench.mjs';
import { eventLine, memoryOf, openDashboard, PATIENCE_MS, pause } from './screens.mjs';

const isWhole = (text) => /turn \d+\/\d+/.test(text) && text.includes('Free Space') && /Chronicle · \d/.test(text);

/** It ends in no recorded figure, as a live log does not. */
function grow(log) {
  const content = `Step ${crypto.randomUUID()}: the parser reads one more record. `.repeat(40);
  fs.appendFileSync(
    log,
    eventLine('user.message', { content }) + eventLine('assistant.message', { messageId: 'm', content }),
  );
}

async function visit(bench, { bin, env }, home, id, lingerMs) {
  const screen = openDashboard(bench, home, [`--resume=${id}`], env, bin);
  await screen.waitFor(isWhole, PATIENCE_MS);
  const ms = screen.shownAt - screen.startedAt;
  await pause(lingerMs);
  const memory = memoryOf(screen.process.pid);
  await screen.close();
  return { ms, memory };
}

export default async function index(bench) {
  const programs = [BIN, await bench.firstRelease()].map((bin) => ({
    bin,
    env: { XDG_CACHE_HOME: bench.folder('cache') },
  }));
  const beside = (name, [now, before], atLeast) =>
    bench.report(name, before / now, '× faster', {
      atLeast,
      note: `${now.toFixed(0)} ms, first release ${before.toFixed(0)} ms`,
    });
  for (const megabytes of [200, 600]) {
    const { home, sessions } = await bench.store({ sessions: 20, giants: [megabytes] });
    const { id, bytes } = sessions.at(-1);
    const log = path.join(home, 'session-state', id, 'events.jsonl');
    const visits = [];
    for (const program of programs) {
      const first = await visit(bench, program, home, id, 2000);
      const later = [];
      for (let run = 0; run < (megabytes === 200 ? bench.runs : 1); run++) {
        grow(log);
        later.push(await visit(bench, program, home, id, run === 0 ? 4000 : 0));
      }
      visits.push({ first, ms: median(later.map(({ ms }) => ms)), memory: later[0].memory });
    }
    const [now, before] = visits;
    beside(`${megabytes} MB: start to gauge, chronicle and turn numbers, first visit`, [now.first.ms, before.first.ms]);
    beside(`${megabytes} MB: the same, later visits`, [now.ms, before.ms], 8);
    bench.report(`${megabytes} MB: peak memory, later visits`, now.memory, 'MB', {
      atMost: 150,
      note: `first visit ${now.first.memory.toFixed(0)} MB, first release ${before.memory.toFixed(0)} MB`,
    });
    const commands = [
      [['context', id], 10],
      [['chronicle', id], 8],
      [['compact', id, '--dry-run'], 3],
    ];
    for (const [args, atLeast] of megabytes === 200 ? commands : []) {
      const times = [];
      for (const { bin, env } of programs) {
        const run = () => bench.spawn(process.execPath, [bin, ...args, '--home', home], { env, stdout: 'ignore' });
        times.push(await bench.time(run, { before: () => grow(log) }));
      }
      beside(`${megabytes} MB: ${args.filter((word) => word !== id).join(' ')}`, times, atLeast);
    }
    fs.truncateSync(log, bytes);
  }
}
