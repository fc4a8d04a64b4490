// Every subcommand, whole process, at three sizes of store and log. Each change is taken back before the next run.
import fs from 'node:fs';
import path from 'node:path';
import { fillIndexes } from './bench.mjs';

export default async function commands(bench) {
  const rows = new Map();
  for (const { sessions: count, megabytes } of bench.sizes) {
    const { home, sessions } = await bench.store({ sessions: count, giants: [megabytes] });
    const { id, name, turns, userNeedle } = sessions.at(-1);
    const runs = count > 2000 ? 1 : Math.min(3, bench.runs);
    const run = (...args) => bench.ctxdeck([...args, '--home', home], { stdout: 'ignore' });
    const time = async (label, args, options) =>
      rows.set(label, [...(rows.get(label) ?? []), await bench.time(() => run(...args), { runs, ...options })]);
    const restore = () => run('restore', id);
    const root = path.join(home, 'session-state');
    const names = new Set(fs.readdirSync(root));
    const removeNew = () => {
      for (const other of fs.readdirSync(root))
        if (!names.has(other)) fs.rmSync(path.join(root, other), { recursive: true });
    };

    await time('list, no cache', ['list'], { before: () => bench.dropCache() });
    await time('list', ['list']);
    await time('list QUERY', ['list', 'stale', 'cahce']);
    await time('completion of a name', ['__complete', '--', 'show', 'Gia']);
    for (const reading of ['show', 'context', 'chronicle', 'checkpoints', 'doctor']) await time(reading, [reading, id]);
    await time('chronicle --diff', ['chronicle', id, '--diff']);
    await time('search, first ever', ['search', userNeedle], { runs: 1 });
    await fillIndexes(bench, home, userNeedle);
    await time('search', ['search', userNeedle]);
    await time('search --tools', ['search', userNeedle, '--tools']);
    await time('usage, first', ['usage'], { runs: 1 });
    await time('usage', ['usage']);
    await time('usage --by turn', ['usage', id, '--by', 'turn']);
    await time('trim', ['trim', id, '--yes'], { after: () => restore().catch(() => {}) });
    await time('fork --light', ['fork', id, '--light', '--yes'], { after: removeNew });
    await time('connect', ['connect', '--yes'], { after: () => run('disconnect', '--yes') });
    await time('rename', ['rename', name, 'Other', '--yes'], { after: restore });
    await time('delete', ['delete', id, '--yes'], { after: restore });
    await time('restore', ['restore', id], { before: () => run('delete', id, '--yes') });
    await time('compact', ['compact', id, '--yes'], { after: restore });
    await time('fork', ['fork', id, '--yes'], { after: removeNew });
    await time('handoff', ['handoff', id, '--yes'], { after: removeNew });
    await time('undo', ['undo', id, '--yes'], { after: restore });
    await time('rewind, ten turns', ['rewind', id, String(turns - 9), '--yes'], { after: restore });
    await time('redo', ['redo', id, '--yes'], { before: () => run('undo', id, '--yes') });
    await time('pin', ['pin', id, '--yes'], { after: () => run('unpin', id, '--yes') });
    await time('prune --dry-run', ['prune', '--older-than', '90d', '--dry-run']);
    await time('doctor, all sessions', ['doctor'], { runs: 1 });
    await time('trash', ['trash']);
    await time('trash --empty', ['trash', '--empty', '--yes'], { runs: 1 });
  }
  for (const [label, [usual, ...larger]] of rows) {
    bench.report(label, usual, 'ms', {
      note: larger.map((ms, at) => `×${bench.sizes[at + 1].scale}: ${ms.toFixed(0)} ms`).join(', '),
    });
  }
}
