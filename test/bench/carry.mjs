// Compacts copies of real logs at many cuts, and scores what is left by carry (see carry-score.mjs).
// It needs `--home`, because a generated session uses nothing that it has learned.
import fs from 'node:fs';
import path from 'node:path';
import { get_encoding } from 'tiktoken';
import { median } from './bench.mjs';
import { baseline, carry, commonTerms, conversation, cutsOf, needsAt } from './carry-score.mjs';
import { homeWith, largestLogs, readEvents } from './retention.mjs';

const LEAST_NEEDS = 3;
/** The baseline blanks all tool results but this many. */
const UNBLANKED_RESULTS = 3;

const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

/** The summary and the kept steps, as text. Prompts are left out, as in the baseline, since they are replayed anyway. */
export async function compacted(bench, events) {
  const { home, id } = homeWith(bench, events);
  await bench.ctxdeck(['compact', id, '--yes', '--no-model', '--home', home]);
  const written = readEvents(path.join(home, 'session-state', id, 'events.jsonl'));
  fs.rmSync(home, { recursive: true });
  const start = written.findLastIndex(({ type }) => type === 'session.compaction_start');
  return conversation(written.slice(start))
    .filter(({ kind, text }) => text && kind !== 'system' && kind !== 'prompt')
    .sort((a, b) => Number(b.kind === 'summary') - Number(a.kind === 'summary'))
    .map(({ name, text }) => (name ? `${name} ${text}` : text))
    .join('\n');
}

export default async function (bench) {
  if (!bench.home) return console.log('| Carry | not measured | | It needs real logs: give --home |');
  const encoding = get_encoding('o200k_base');
  const count = (text) => encoding.encode_ordinary(text).length;
  const logs = largestLogs(bench.home).map(readEvents);
  const folderOf = ([start]) => start?.data.context?.cwd;
  const folders = [...new Set(logs.map(folderOf))];
  const common = commonTerms(folders.map((folder) => logs.filter((log) => folderOf(log) === folder)));
  const scored = [];
  for (const events of logs) {
    const cuts = [];
    for (const { cut } of cutsOf(events)) {
      const needs = needsAt(events, cut, { common });
      if (needs.length < LEAST_NEEDS) continue;
      const context = await compacted(bench, events.slice(0, cut));
      const tokens = count(context);
      const blanked = (keepResults) => carry(needs, baseline(events, cut, tokens, { keepResults, count }));
      cuts.push({ tokens, ours: carry(needs, context), all: blanked(0), old: blanked(UNBLANKED_RESULTS) });
    }
    if (cuts.length > 0) scored.push(cuts);
  }
  if (scored.length === 0) return console.log('| Carry | not measured | | No log is long enough |');
  const share = (key) => 100 * mean(scored.map((cuts) => mean(cuts.map((cut) => cut[key]))));
  const note = `${scored.flat().length} cuts of ${scored.length} logs, averaged within each log first`;
  bench.report('Carry of the summary and the kept steps', share('ours'), '%', { atLeast: 80, note });
  bench.report('Carry of the newest messages, all results blanked', share('all'), '%', { note: 'at the same size' });
  bench.report(`The same with the last ${UNBLANKED_RESULTS} results`, share('old'), '%');
  bench.report('Lead over the better of those', share('ours') - Math.max(share('all'), share('old')), 'points', {
    atLeast: 5,
  });
  bench.report('Size of the summary and the kept steps', median(scored.flat().map((cut) => cut.tokens)), 'tokens', {
    atMost: 9000,
    note: 'median, in o200k_base',
  });
}
