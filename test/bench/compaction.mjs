import fs from 'node:fs';
import path from 'node:path';
import { median } from './bench.mjs';
import { homeWith, readEvents, reportRetention } from './retention.mjs';

const WINDOW = 200_000;
const CONVERSATION = /^(?:session\.start|user\.|assistant\.|tool\.)/;

/** The start of a generated session, with no compaction and no recorded figure, cut where it fills the window. */
async function fullWindow(bench, log) {
  const events = readEvents(log).filter(({ type }) => CONVERSATION.test(type));
  for (const { data } of events) {
    delete data.toolTelemetry;
    delete data.outputTokens;
    for (const key of ['model', 'selectedModel']) if (data[key]) data[key] = 'gpt-4.1';
  }
  let length = Math.min(events.length, 1000);
  for (let round = 0; ; round++) {
    const session = homeWith(bench, events.slice(0, length));
    if (round === 3) return session;
    const { stdout } = await bench.ctxdeck(['context', session.id, '--json', '--home', session.home]);
    length = Math.round((length * WINDOW) / JSON.parse(stdout).used);
  }
}

export default async function (bench) {
  if (bench.home) return reportRetention(bench, bench.home, true);
  const config = bench.folder('config');
  fs.mkdirSync(path.join(config, 'ctxdeck'));
  fs.writeFileSync(path.join(config, 'ctxdeck/settings.yaml'), `limits:\n  gpt-4.1: ${WINDOW}\n`);
  const run = ({ home, id }, ...args) =>
    bench.ctxdeck([...args, id, '--json', '--home', home], { env: { XDG_CONFIG_HOME: config } });
  const timeOn = (session) =>
    bench.time(() => run(session, 'compact', '--yes'), { after: () => run(session, 'restore') });

  const store = await bench.store({ sessions: 20, giants: [5, 5, 5, 5, 5] });
  const windows = [];
  for (const { id } of store.sessions.filter((session) => session.giant)) {
    const session = await fullWindow(bench, path.join(store.home, 'session-state', id, 'events.jsonl'));
    windows.push({ ...session, ...JSON.parse((await run(session, 'compact', '--dry-run')).stdout) });
  }
  bench.report('compact, a full 200,000-token window', await timeOn(windows[0]), 'ms', {
    atMost: 1000,
    note: `whole process, ${windows[0].before} tokens, none recorded`,
  });
  bench.report('What is left of a full window', median(windows.map((it) => (100 * it.after) / it.before)), '%', {
    atMost: 15,
    note: `median of ${windows.length}, with the system prompt and the tools`,
  });

  const large = await bench.store({ giants: [200] });
  const giant = { home: large.home, id: large.sessions[0].id };
  bench.report('compact, a 200 MB log', await timeOn(giant), 'ms', { atMost: 3000, note: 'whole process' });
  bench.report('handoff --dry-run, a 200 MB log', await bench.time(() => run(giant, 'handoff', '--dry-run')), 'ms');
  await reportRetention(bench, store.home, false);
}
