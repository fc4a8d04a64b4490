import fs from 'node:fs';
import net from 'node:net';
import path from 'node:path';
import { scriptedReply, serveModel } from '../support/loopback-model.mjs';
import { KEYS, Screen } from '../support/screen.mjs';
import { COPILOT, median } from './bench.mjs';
import { cpuMsOf, eventLine, openDashboard, PATIENCE_MS, pause, settled } from './screens.mjs';

const SESSIONS = 20;
/** The dashboard holds a question back while the user types, and for a second takes a letter as the start of a word. */
const AT_REST_MS = 2000;

async function until(check) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await pause(50)) {
    const found = check();
    if (found) return found;
  }
  throw new Error(`This never held: ${check}`);
}

/** The real Copilot CLI and a dashboard on its session. Copilot's side of each time is the stamp of its own event. */
async function roundTrips(bench) {
  const [home, project] = [bench.folder('home'), bench.folder('project')];
  // The model waits, so that the question comes when the user has stopped typing.
  const model = await serveModel(async (request) => {
    if (scriptedReply(request).calls) await pause(AT_REST_MS);
  });
  const env = { COPILOT_HOME: home, COPILOT_PROVIDER_BASE_URL: model.url, COPILOT_MODEL: 'gpt-4.1' };
  fs.writeFileSync(path.join(home, 'config.json'), JSON.stringify({ trustedFolders: [project] }));
  await bench.ctxdeck(['connect', '--permissions', '--yes'], { env });
  const copilot = new Screen(COPILOT, [], { cwd: project, env: { ...bench.variables, ...env } });
  let deck;
  try {
    await copilot.waitFor('elevated permissions', PATIENCE_MS);
    await pause(1000);
    copilot.press('2');
    const folder = path.join(home, 'ctxdeck/live');
    const names = () => (fs.existsSync(folder) ? fs.readdirSync(folder) : []).filter((name) => name.endsWith('.json'));
    await until(() => names().length === 2);
    const [id] = names()[0].split('.');
    await bench.ctxdeck([`--resume=${id}`, '-p', 'Hello'], { env });
    deck = openDashboard(bench, home, [`--resume=${id}`], env);
    await deck.waitFor('Copilot, live', PATIENCE_MS);

    const log = path.join(home, 'session-state', id, 'events.jsonl');
    async function loggedAt(type, since) {
      const stamps = () =>
        fs
          .readFileSync(log, 'utf8')
          .split('\n')
          .filter((line) => line.startsWith(`{"type":"${type}"`) && line.endsWith('}'))
          .map((line) => Date.parse(JSON.parse(line).timestamp));
      return until(() => stamps().find((stamp) => stamp >= since));
    }
    // The extension tells its clients as soon as Copilot's queue has changed.
    const { socket, token } = JSON.parse(fs.readFileSync(path.join(folder, `${id}.session.json`), 'utf8'));
    const heard = [];
    const listener = net
      .connect(socket)
      .unref()
      .on('error', () => {});
    listener.on('data', () => heard.push(Date.now())).write(`${JSON.stringify({ token })}\n`);
    const press = (key) => [Date.now(), deck.press(key)][0];
    const times = { prompt: [], start: [], question: [], answer: [], typed: [] };
    for (let run = 0; run < 2 * bench.runs; run++) {
      await deck.press(`CALL bash {"command":"touch file${run}","description":"Touch"}`).waitFor('"Touch"}');
      await pause(500);
      const sentAt = press(KEYS.enter);
      await deck.waitFor('y once', PATIENCE_MS);
      const shownAt = Date.now() - (performance.now() - deck.shownAt);
      times.prompt.push(heard.find((at) => at >= sentAt) - sentAt);
      times.start.push((await loggedAt('user.message', sentAt)) - sentAt);
      times.question.push(shownAt - (await loggedAt('permission.requested', sentAt)));
      // In the prompt a letter waits to see whether it begins a word. Every other answer is given from outside it.
      const isInPrompt = run % 2 === 1;
      if (!isInPrompt) await deck.press(KEYS.tab).waitForNo('y once');
      await pause(AT_REST_MS);
      if (!isInPrompt) await deck.press('w').waitFor('y once');
      const answeredAt = press('y');
      times[isInPrompt ? 'typed' : 'answer'].push((await loggedAt('permission.completed', answeredAt)) - answeredAt);
      await loggedAt('assistant.message', answeredAt);
      if (!isInPrompt) deck.press('i');
      await pause(500);
    }
    const report = (name, values) =>
      bench.report(name, median(values), 'ms', {
        atMost: 100,
        note: `worst ${Math.max(...values).toFixed(0)} ms of ${values.length}`,
      });
    report('A question, from Copilot to the screen', times.question);
    report('An answer, from the key to Copilot', times.answer);
    report('The same with the focus in the prompt', times.typed);
    report('A prompt, from Enter to Copilot', times.prompt);
    bench.report('A prompt, from Enter until Copilot has started its turn', median(times.start), 'ms');
  } finally {
    await deck?.close();
    process.kill(-copilot.process.pid, 'SIGKILL');
    await copilot.exited;
    model.close();
  }
}

const callLines = (output) => {
  const toolCallId = crypto.randomUUID();
  const toolRequests = [{ toolCallId, name: 'bash', arguments: { command: 'make' } }];
  return (
    eventLine('assistant.message', { messageId: 'm', content: '', toolRequests }) +
    eventLine('tool.execution_complete', { toolCallId, success: true, result: { content: output } })
  );
};

/** A locked session and a stand-in for its extension, since twenty real Copilots would leave no core to measure on. */
function busySession(home, at) {
  const id = crypto.randomUUID();
  const [dir, folder] = [path.join(home, 'session-state', id), path.join(home, 'ctxdeck/live')];
  for (const each of [dir, folder]) fs.mkdirSync(each, { recursive: true });
  const log = path.join(dir, 'events.jsonl');
  const start = eventLine('session.start', { sessionId: id }) + eventLine('user.message', { content: `Live ${at}` });
  fs.writeFileSync(log, start + callLines('some text\n'.repeat(20_000)));
  fs.writeFileSync(path.join(dir, `inuse.${process.pid}.lock`), `${process.pid}\n`);
  let tell = () => {};
  const socket = path.join(folder, `${at}.sock`);
  const server = net.createServer((client) => {
    tell = (message) => client.write(`${JSON.stringify(message)}\n`);
    client.on('error', () => {});
    client.on('data', (line) => {
      const { id } = JSON.parse(line);
      tell(
        id
          ? { id, result: { totalTokens: 50_000, promptTokenLimit: 128_000 } }
          : { state: { pending: [], missing: [], isBusy: true } },
      );
    });
  });
  fs.writeFileSync(
    path.join(folder, `${id}.session.json`),
    JSON.stringify({ version: 1, pid: process.pid, socket, token: '' }),
  );
  function step() {
    fs.appendFileSync(log, callLines('output\n'.repeat(100)));
    tell({ event: { kind: 'contextChanged' } });
  }
  return { server: server.listen(socket), step };
}

async function manySessions(bench) {
  const home = bench.folder('many');
  const sessions = Array.from({ length: SESSIONS }, (_, at) => busySession(home, at));
  const deck = openDashboard(bench, home);
  await settled(deck);
  await deck.waitFor('Copilot, live', PATIENCE_MS);
  let count = 0;
  const writer = setInterval(() => sessions[count++ % SESSIONS].step(), 1000 / SESSIONS);
  await pause(3000);
  const [cpu, start] = [cpuMsOf(deck.process.pid), performance.now()];
  await pause(10_000);
  const share = (100 * (cpuMsOf(deck.process.pid) - cpu)) / (performance.now() - start);
  bench.report(`${SESSIONS} connected sessions, each adding a call a second: CPU`, share, '%', { atMost: 8 });
  clearInterval(writer);
  await deck.close();
  for (const { server } of sessions) server.close();
}

export default async function live(bench) {
  await roundTrips(bench);
  await manySessions(bench);
}
