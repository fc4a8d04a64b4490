// Each action on the screen, from the key to the output that shows it, at three sizes of store and log.
import fs from 'node:fs';
import path from 'node:path';
import { KEYS } from '../support/screen.mjs';
import { median } from './bench.mjs';
import { cpuMsOf, eventLine, openDashboard, pause, reportKeys, settled, timeKeys, timeUntil } from './screens.mjs';

const IDLE_MS = 60_000;

const repeat = (keys, times) => Array.from({ length: times }, () => keys).flat();
const selection = (text) => /(\d+)\/\d+ ╯|▌.{40}/.exec(text)?.[0];
const searchBox = (text) => text.split('\n')[2].slice(0, 40);
const middle = (text) =>
  text
    .split('\n')
    .slice(1, 40)
    .map((line) => line.slice(54, 150))
    .join();
const command = (line) => `:${line}${KEYS.enter}`;

async function untilQuiet({ process: { pid } }) {
  for (let cpu = 0; cpuMsOf(pid) - cpu > 200; await pause(2000)) cpu = cpuMsOf(pid);
}

async function picker(bench, { home, sessions }, at) {
  bench.dropCache();
  const screen = openDashboard(bench, home);
  await screen.waitFor('▌');
  reportKeys(
    bench,
    `${at}: picker keys from the first frame, no cache`,
    await timeKeys(screen, repeat([KEYS.down, KEYS.down, KEYS.up, KEYS.up], 40), selection),
  );
  await settled(screen);
  reportKeys(bench, `${at}: down through new sessions`, await timeKeys(screen, repeat([KEYS.down], 150), selection));
  screen.press('/');
  await pause(100);
  reportKeys(
    bench,
    `${at}: typing a search`,
    await timeKeys(
      screen,
      repeat([...'stale cahce', ...repeat([KEYS.backspace], 11)], 5).map((key) => (key === ' ' ? '-' : key)),
      searchBox,
    ),
  );
  const act = async (name, keys, wanted) =>
    bench.report(`${at}: ${name}`, await timeUntil(screen, () => screen.press(keys), wanted), 'ms');
  const { name } = sessions[sessions.length >> 1];
  await act('search result', KEYS.paste(name), (text) => text.split('\n')[3].includes(name.slice(0, 12)));
  await act('clear the search', KEYS.escape, `Sessions ${sessions.length} `);
  await act('sort by name', 'sss', (text) => text.includes('· name') && text.includes('╯'));
  await act('delete', 'x', 'to the trash');
  await act('restore', 'u', 'Restored');
  await act('usage', '$', 'Repository');
  await act('back from usage', KEYS.escape, 'Sessions');
  await act('help', '?', 'Keys and commands');
  screen.press(KEYS.escape);
  await pause(1000);
  const filling = performance.now();
  await untilQuiet(screen);
  bench.report(`${at}: the rest of the first indexing`, (performance.now() - filling) / 1000, 's');
  const before = cpuMsOf(screen.process.pid);
  await pause(IDLE_MS);
  const share = (100 * (cpuMsOf(screen.process.pid) - before)) / IDLE_MS;
  bench.report(`${at}: CPU in the idle minute after that`, share, '%', { atMost: 1 });
  await act('find text, first ever', `f${KEYS.paste('stale cache')}`, /^│▌ +\d+ /m);
  await untilQuiet(screen);
  const hits = await timeUntil(
    screen,
    () => screen.press(KEYS.ctrl('u') + KEYS.paste('the flaky')),
    /^│▌ +\d+ .*the flaky/im,
  );
  bench.report(`${at}: find text, first hits`, hits, 'ms', { atMost: 100 });
  await screen.close();
}

async function conversation(bench, { home, sessions }, at) {
  const { id, bytes, turns, lastMessageNeedle, userNeedle } = sessions.at(-1);
  const log = path.join(home, 'session-state', id, 'events.jsonl');
  const screen = openDashboard(bench, home, [`--resume=${id}`]);
  await screen.press(KEYS.shiftTab).waitFor(lastMessageNeedle);
  const indexed = settled(screen).then(() => screen.shownAt - screen.startedAt);
  reportKeys(
    bench,
    `${at}: paging up from the first frame`,
    await timeKeys(screen, repeat([KEYS.pageUp], Math.min(200, turns >> 3)), middle),
  );
  bench.report(`${at}: start to turn numbers, gauge and chronicle`, await indexed, 'ms');
  reportKeys(
    bench,
    `${at}: stepping by turn`,
    await timeKeys(screen, repeat(['['], Math.min(100, turns >> 2)), middle),
  );
  const act = async (name, keys, wanted) =>
    bench.report(`${at}: ${name}`, await timeUntil(screen, () => screen.press(keys), wanted), 'ms');
  await act('to the start', 'g', 'turn 1/');
  await act('to the end', 'G', lastMessageNeedle);
  await act(
    'search the conversation',
    `/${userNeedle}${KEYS.enter}`,
    (text) => text.split(userNeedle).length > 2 && !text.includes('Searching') && text.includes(' ↓ '),
  );
  await act('heaviest items', KEYS.escape + command('context'), 'Heaviest in the window');
  await act('a diff', command('diff'), / \d+ [+-] |in order/);
  await act('chronicle by turn', 't', /Turn \d+ /);
  await act('checkpoints', KEYS.escape + command('session checkpoints'), 'fork from here');
  await act('trim preview', `${KEYS.escape}T`, /old result|nothing to trim/);
  await act('compaction preview', `${KEYS.escape}c`, 'e edit');
  await act('timeline with its preview', KEYS.escape + command('rewind'), 'removes 1 turn');
  screen.press(KEYS.escape, KEYS.tab, 'G');
  await screen.waitFor(lastMessageNeedle);
  const times = [];
  for (let count = 0; count < 30; count++) {
    const content = `appended-${count}-mark`;
    times.push(
      await timeUntil(
        screen,
        () => fs.appendFileSync(log, eventLine('assistant.message', { messageId: content, content })),
        content,
      ),
    );
    await pause(60);
  }
  bench.report(`${at}: an appended event shows, slowest`, Math.max(...times), 'ms', {
    atMost: 100,
    note: `median ${median(times).toFixed(1)} ms`,
  });
  await screen.press('i').waitFor('Ask anything');
  reportKeys(
    bench,
    `${at}: typing a prompt`,
    await timeKeys(screen, repeat([...'写一个test'], 15), (text) => text.split('\n').slice(40).join()),
  );
  await screen.close();
  fs.truncateSync(log, bytes);
}

export default async function screenActions(bench) {
  for (const { sessions, megabytes } of bench.sizes) {
    const store = await bench.store({ sessions, giants: [megabytes] });
    await picker(bench, store, `${sessions} sessions`);
    await conversation(bench, store, `${megabytes} MB`);
  }
}
