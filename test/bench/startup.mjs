// From spawning the process to the arrival of the output that shows the goal, beside Copilot CLI on the same store.
import fs from 'node:fs';
import path from 'node:path';
import { Screen } from '../support/screen.mjs';
import { startModel } from '../support/scripted-model.mjs';
import { COPILOT, median } from './bench.mjs';
import { memoryOf, openDashboard, PATIENCE_MS, pause, settled } from './screens.mjs';

async function timeStart(open, goal, { runs, before, linger }) {
  const times = [];
  let memory = 0;
  for (let run = 0; run < runs; run++) {
    await before?.();
    const screen = open();
    await screen.waitFor(goal, PATIENCE_MS);
    times.push(screen.shownAt - screen.startedAt);
    if (run === runs - 1) await linger?.(screen);
    memory = Math.max(memory, memoryOf(screen.process.pid));
    process.kill(-screen.process.pid, 'SIGKILL');
    await screen.exited;
    await pause(100);
  }
  return { ms: median(times), memory };
}

/** Copilot writes to the store that it opens, so what it added is taken out again. */
async function timeCopilot(bench, model, { home, sessions }, args, goal) {
  const root = path.join(home, 'session-state');
  const names = new Set(fs.readdirSync(root));
  const config = { trustedFolders: [bench.root, ...new Set(sessions.map(({ cwd }) => cwd))] };
  const env = {
    ...bench.variables,
    COPILOT_HOME: home,
    COPILOT_PROVIDER_BASE_URL: model.url,
    COPILOT_MODEL: 'gpt-4.1',
  };
  const tidy = () => {
    fs.writeFileSync(path.join(home, 'config.json'), JSON.stringify(config));
    for (const name of fs.readdirSync(root))
      if (!names.has(name)) fs.rmSync(path.join(root, name), { recursive: true });
    for (const { id, bytes } of sessions.filter(({ giant }) => giant)) {
      fs.truncateSync(path.join(root, id, 'events.jsonl'), bytes);
      for (const name of fs.readdirSync(path.join(root, id)))
        if (name.startsWith('inuse.')) fs.rmSync(path.join(root, id, name));
    }
  };
  const open = () => new Screen(COPILOT, args, { cwd: bench.root, env, cols: 200, rows: 50 });
  // Its first run on a store builds its own index, which is not held against it.
  await timeStart(open, goal, { runs: 1, before: tidy, linger: () => pause(3000) });
  const result = await timeStart(open, goal, { runs: Math.min(3, bench.runs), before: tidy });
  tidy();
  return result;
}

function reportBeside(bench, name, ours, copilot, atLeast) {
  bench.report(name, copilot.ms / ours.ms, '× faster', {
    atLeast,
    note: `${ours.ms.toFixed(0)} ms, Copilot ${copilot.ms.toFixed(0)} ms`,
  });
}

export default async function startup(bench) {
  const model = await startModel();
  const runs = 2 * bench.runs + 1;
  const bare = await timeStart(
    () =>
      new Screen(process.execPath, ['-e', 'process.stdout.write("up"); process.stdin.resume()'], {
        env: bench.variables,
      }),
    'up',
    { runs },
  );
  bench.report('Node alone, for scale', bare.ms, 'ms');

  for (const [count, atLeast] of [
    [2000, 12],
    [10_000, 20],
  ]) {
    const store = await bench.store({ sessions: count });
    const newest = store.sessions.toSorted((a, b) => (a.updatedAt < b.updatedAt ? 1 : -1)).slice(0, 8);
    const hasRows = (text) => newest.filter(({ name }) => text.includes(name.slice(0, 16))).length >= 3;
    const open = () => openDashboard(bench, store.home);
    const cold = await timeStart(open, hasRows, { runs, before: () => bench.dropCache(), linger: settled });
    const warm = await timeStart(open, hasRows, { runs });
    const briefVisit = async () => {
      bench.dropCache();
      const screen = open();
      await pause(2000);
      await screen.close();
    };
    const revisited = await timeStart(open, hasRows, { runs: bench.runs, before: briefVisit });
    const copilot = await timeCopilot(bench, model, store, ['--resume'], hasRows);
    reportBeside(
      bench,
      `First picker rows, ${count} sessions, after a first visit of 2 s`,
      revisited,
      copilot,
      atLeast,
    );
    reportBeside(bench, `First picker rows, ${count} sessions`, warm, copilot, atLeast);
    reportBeside(bench, `First picker rows, ${count} sessions, no cache`, cold, copilot, 6);
  }

  for (const size of [200, 600]) {
    const store = await bench.store({ sessions: 20, giants: [size] });
    const { id, lastMessageNeedle } = store.sessions.at(-1);
    const linger = (screen) => settled(screen).then(() => pause(2000));
    const ours = await timeStart(() => openDashboard(bench, store.home, [`--resume=${id}`]), lastMessageNeedle, {
      runs,
      before: () => bench.dropCache(),
      linger,
    });
    const copilot = await timeCopilot(bench, model, store, [`--resume=${id}`], lastMessageNeedle);
    reportBeside(bench, `Last message of ${size} MB, no cache`, ours, copilot, 40);
    bench.report(`Peak memory, ${size} MB, no cache`, ours.memory, 'MB', {
      note: `Copilot ${copilot.memory.toFixed(0)} MB`,
    });
  }
  model.close();
}
