// What a trim and a light fork do to the request that the real Copilot CLI sends. Trims are measured on the store given
// with --home, else on generated sessions.
import fs from 'node:fs';
import path from 'node:path';
import { startModel } from '../support/scripted-model.mjs';
import { COPILOT, median } from './bench.mjs';

/** A smaller conversation has no need of a trim. */
const LEAST_BYTES = 100_000;
/** With its window, Copilot neither compacts nor drops anything itself. */
const LARGE_MODEL = 'gpt-5.4';
const SAMPLED_SESSIONS = 15;
const HUGE_MEGABYTES = 200;

/** Each window of a log at its fullest: just before a compaction, and at the end. */
function windowsOf(log) {
  const lines = fs.readFileSync(log, 'utf8').split(/(?<=\n)/);
  const ends = [...lines.keys()].filter((at) => /"type": ?"session\.compaction_start"/.test(lines[at]));
  return [...ends, lines.length].map((end) => lines.slice(0, end).join(''));
}

function storeWith(bench, text) {
  const home = bench.folder('trim');
  const id = JSON.parse(text.slice(0, text.indexOf('\n'))).data.sessionId;
  fs.mkdirSync(path.join(home, 'session-state', id), { recursive: true });
  fs.writeFileSync(path.join(home, 'session-state', id, 'events.jsonl'), text);
  return { home, id };
}

/** The request on resuming a copy of the session. Undefined if Copilot refuses it. */
async function requestOf(bench, model, { home, id }) {
  const copy = bench.folder('copy');
  fs.cpSync(path.join(home, 'session-state', id), path.join(copy, 'session-state', id), { recursive: true });
  model.requests.length = 0;
  const env = {
    COPILOT_HOME: copy,
    COPILOT_PROVIDER_BASE_URL: model.url,
    COPILOT_MODEL: LARGE_MODEL,
  };
  await bench.spawn(COPILOT, [`--resume=${id}`, '--model', LARGE_MODEL, '-p', 'Go on.'], { env, reject: false });
  fs.rmSync(copy, { recursive: true });
  return model.requests[0];
}

/** Without the system prompt and the new prompt, which name the time and the folder. */
const conversationIn = (request) => JSON.stringify(request.messages.slice(1, -1));

async function measureTrims(bench, model) {
  const root = path.join(bench.home ?? (await bench.store({ sessions: 200 })).home, 'session-state');
  const logs = fs
    .readdirSync(root)
    .map((name) => path.join(root, name, 'events.jsonl'))
    .filter((log) => fs.existsSync(log) && fs.statSync(log).size > LEAST_BYTES);
  const [ofConversation, ofRequest] = [[], []];
  let refused = 0;
  for (const log of bench.home ? logs : logs.slice(0, SAMPLED_SESSIONS))
    for (const text of windowsOf(log)) {
      const session = storeWith(bench, text);
      const before = await requestOf(bench, model, session);
      if (!before || conversationIn(before).length < LEAST_BYTES) continue;
      await bench.ctxdeck(['trim', session.id, '--yes', '--home', session.home]);
      const after = await requestOf(bench, model, session);
      if (!after) refused++;
      else {
        ofConversation.push((100 * conversationIn(after).length) / conversationIn(before).length);
        ofRequest.push((100 * JSON.stringify(after).length) / JSON.stringify(before).length);
      }
    }
  const listed = (shares) => shares.map(Math.round).sort((a, b) => a - b);
  for (const [name, shares] of [
    ['The whole request', ofRequest],
    ['Its conversation alone', ofConversation],
  ])
    if (shares.length > 0)
      bench.report(`${name}, in bytes after a trim`, median(shares), '%', {
        atMost: 55,
        note: listed(shares).join(', '),
      });
  bench.report('Trimmed logs that Copilot refuses', refused, 'logs', { atMost: 0 });
}

async function measureHugeLog(bench, model) {
  const store = await bench.store({ giants: [HUGE_MEGABYTES] });
  const home = bench.folder('huge');
  fs.cpSync(store.home, home, { recursive: true });
  const [id] = fs.readdirSync(path.join(home, 'session-state'));
  const run = async (...args) => JSON.parse((await bench.ctxdeck([...args, '--json', '--home', home])).stdout);
  let fork;
  const forking = await bench.time(async () => (fork = await run('fork', id, '--light', '--yes')), { runs: 1 });
  const { size } = fs.statSync(path.join(home, 'session-state', id, 'events.jsonl'));
  const [whole, light] = [
    await requestOf(bench, model, { home, id }),
    await requestOf(bench, model, { ...fork, home }),
  ];
  const isSame = whole && light && conversationIn(whole) === conversationIn(light).replaceAll(fork.id, id);
  bench.report(`Light fork of ${HUGE_MEGABYTES} MB`, (100 * fork.bytes) / size, '%', {
    atMost: 10,
    note: `${Math.round(forking)} ms; ${isSame ? 'the same request' : 'NOT THE SAME REQUEST'}`,
  });
  await run('context', id);
  let cleared;
  const trimming = await bench.time(async () => ({ cleared } = await run('trim', id, '--yes')), { runs: 1 });
  const [{ bytes = 0 } = {}] = await run('trash');
  bench.report(`Trim of ${HUGE_MEGABYTES} MB, once indexed`, trimming, 'ms', {
    note: `${cleared.length} results; ${(bytes / 1e6).toFixed(1)} MB in the journal`,
  });
}

export default async function trim(bench) {
  const model = await startModel();
  try {
    await measureTrims(bench, model);
    if (!bench.home) await measureHugeLog(bench, model);
  } finally {
    await model.close();
  }
}
