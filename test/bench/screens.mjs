// What the benchmarks of the screen share.
import fs from 'node:fs';
import { fits, Screen } from '../support/screen.mjs';
import { BIN, median, percentile } from './bench.mjs';

export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
export const PATIENCE_MS = 60_000;

export const openDashboard = (bench, home, args = [], env = {}, bin = BIN) =>
  new Screen(process.execPath, [bin, ...args], {
    cwd: bench.root,
    env: { ...bench.variables, COPILOT_HOME: home, ...env },
    cols: 200,
    rows: 50,
  });

export const settled = (screen) =>
  screen.waitFor((text) => text.includes('╰') && !/loading…|indexing \d|Counting…/.test(text), PATIENCE_MS);

const proc = (pid, file) => {
  try {
    return fs.readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
};

/** From `/proc`, so Linux only. With its children, since Copilot runs behind a launcher. */
export function memoryOf(pid, field = 'VmHWM') {
  const children = proc(pid, `task/${pid}/children`).split(' ').filter(Boolean);
  const own = Number(new RegExp(`${field}:\\s*(\\d+)`).exec(proc(pid, 'status'))?.[1]) * 1.024e-3;
  return Math.max(own, ...children.map((child) => memoryOf(child, field) || 0));
}

export const cpuMsOf = (pid) =>
  fs
    .readdirSync(`/proc/${pid}/task`)
    .reduce((sum, task) => sum + Number.parseInt(proc(pid, `task/${task}/schedstat`), 10) / 1e6, 0);

/** Milliseconds from an action to the arrival of the output that makes the screen pass the check. */
export async function timeUntil(screen, act, wanted) {
  const start = performance.now();
  act();
  await screen.waitFor((text) => screen.shownAt > start && fits(wanted, text), PATIENCE_MS);
  return screen.shownAt - start;
}

/** The time of each key, until the part of the screen that `read` picks out changes. */
export async function timeKeys(screen, keys, read = (text) => text, gapMs = 25) {
  const times = [];
  for (const key of keys) {
    const before = read(screen.text);
    times.push(
      await timeUntil(
        screen,
        () => screen.press(key),
        (text) => read(text) !== before,
      ),
    );
    await pause(gapMs);
  }
  return times;
}

export const reportKeys = (bench, name, times, atMost = 16) =>
  bench.report(`${name}, 99th percentile`, percentile(times, 0.99), 'ms', {
    atMost,
    note: `median ${median(times).toFixed(1)} ms of ${times.length}`,
  });

export const eventLine = (type, data) =>
  `${JSON.stringify({ type, data, id: crypto.randomUUID(), timestamp: new Date().toISOString(), parentId: null })}\n`;
