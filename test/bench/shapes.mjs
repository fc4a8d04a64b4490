// Logs and stores of awkward shapes.
import fs from 'node:fs';
import path from 'node:path';
import { KEYS } from '../support/screen.mjs';
import { median } from './bench.mjs';
import {
  cpuMsOf,
  eventLine,
  memoryOf,
  openDashboard,
  PATIENCE_MS,
  pause,
  reportKeys,
  settled,
  timeKeys,
  timeUntil,
} from './screens.mjs';

const say = (content) => eventLine('assistant.message', { messageId: 'm', content });
const ask = (content) => eventLine('user.message', { content });

function call(name, args, content) {
  const toolCallId = crypto.randomUUID();
  return (
    eventLine('assistant.message', {
      messageId: 'm',
      content: '',
      toolRequests: [{ toolCallId, name, arguments: args }],
    }) + eventLine('tool.execution_complete', { toolCallId, success: true, result: { content } })
  );
}

function addSession(home, lines) {
  const id = crypto.randomUUID();
  const dir = path.join(home, 'session-state', id);
  const log = path.join(dir, 'events.jsonl');
  fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(
    log,
    eventLine('session.start', { sessionId: id, selectedModel: 'gpt-5', context: { cwd: '/work' } }) + lines,
  );
  return { id, dir, log };
}

const footer = (text) => text.split('\n').at(-1);
const PANE_KEYS = Array.from({ length: 100 }, (_, at) => (at % 2 ? KEYS.tab : KEYS.shiftTab));

async function oneLog(bench, name, lines) {
  const home = bench.folder('shape');
  const { id } = addSession(home, `${ask('Go')}${lines}${say('The last message.')}`);
  const screen = openDashboard(bench, home, [`--resume=${id}`]);
  await screen.press(KEYS.shiftTab).waitFor('The last message.', PATIENCE_MS);
  bench.report(`${name}: start to the last message`, screen.shownAt - screen.startedAt, 'ms');
  reportKeys(bench, `${name}: keys meanwhile`, await timeKeys(screen, PANE_KEYS, footer));
  await settled(screen);
  bench.report(`${name}: peak memory`, memoryOf(screen.process.pid), 'MB', { atMost: 400 });
  await screen.close();
  for (const subcommand of ['context', 'chronicle', 'show']) {
    bench.report(
      `${name}: ${subcommand}`,
      await bench.time(() => bench.ctxdeck([subcommand, id, '--home', home], { stdout: 'ignore' }), { runs: 1 }),
      'ms',
    );
  }
}

async function liveSessions(bench) {
  const home = bench.folder('live');
  const sessions = Array.from({ length: 20 }, (_, at) =>
    addSession(home, ask(`Live ${at}`) + call('view', { path: 'a' }, 'some text\n'.repeat(20_000))),
  );
  for (const { dir } of sessions) fs.writeFileSync(path.join(dir, `inuse.${process.pid}.lock`), `${process.pid}\n`);
  const screen = openDashboard(bench, home);
  await settled(screen);
  let count = 0;
  const writer = setInterval(
    () => fs.appendFileSync(sessions[count++ % 20].log, call('bash', { command: 'make' }, 'output\n'.repeat(100))),
    50,
  );
  await pause(2000);
  const [cpu, start] = [cpuMsOf(screen.process.pid), performance.now()];
  await pause(4000);
  bench.report(
    '20 live sessions, each adding a call a second: CPU',
    (100 * (cpuMsOf(screen.process.pid) - cpu)) / (performance.now() - start),
    '%',
  );
  reportKeys(bench, '20 live sessions: keys', await timeKeys(screen, PANE_KEYS, footer));
  clearInterval(writer);
  await screen.close();
}

/** About an event a second, as a busy agent writes them, with the waits taken out. */
async function anHour(bench) {
  const { home: source, sessions } = await bench.store({ giants: [12] });
  const lines = fs
    .readFileSync(path.join(source, 'session-state', sessions[0].id, 'events.jsonl'), 'utf8')
    .split(/(?<=\n)/)
    .slice(1);
  const home = bench.folder('hour');
  const { id, log } = addSession(home, ask('Go'));
  const screen = openDashboard(bench, home, [`--resume=${id}`]);
  await settled(screen);
  const memory = [];
  const times = [];
  for (let hour = 0; hour < 3; hour++) {
    for (let at = 0; at < 3600; at += 6) {
      fs.appendFileSync(log, lines.slice(hour * 3600 + at, hour * 3600 + at + 6).join(''));
      await pause(15);
    }
    times.push(await timeUntil(screen, () => fs.appendFileSync(log, say(`hour-${hour}-mark`)), `hour-${hour}-mark`));
    memory.push(memoryOf(screen.process.pid, 'VmRSS'));
  }
  bench.report('Hours of 3,600 events replayed: growth in memory in the third', memory[2] - memory[1], 'MB', {
    note: `${memory.map(Math.round).join(', ')} MB; an event then shows in ${median(times).toFixed(0)} ms`,
  });
  await screen.close();
}

export default async function shapes(bench) {
  await oneLog(bench, 'One 50 MB line', call('bash', { command: 'cat' }, 'some output\n'.repeat(3_850_000)));
  await oneLog(bench, '200 KB of one character', ask('熊'.repeat(67_000)) + say('a'.repeat(200_000)));
  await oneLog(
    bench,
    '5,000 changed files',
    Array.from({ length: 5000 }, (_, at) => call('create', { path: `src/f${at}.ts`, file_text: 'x\n' }, 'ok')).join(''),
  );
  await liveSessions(bench);
  await anHour(bench);
}
