// How well the gauge foretells each figure that Copilot went on to record, on the store given with --home, else on the recorded fixtures.
import fs from 'node:fs';
import path from 'node:path';
import { median, ROOT } from './bench.mjs';

/** Each place where Copilot recorded the whole context, with the log before it. */
function* figuresIn(log) {
  const lines = fs.readFileSync(log, 'utf8').split(/(?<=\n)/);
  for (const [at, line] of lines.entries()) {
    if (!/^\{"type":"session\.(?:shutdown|compaction_start)"/.test(line) || !line.endsWith('\n')) continue;
    const { systemTokens, toolDefinitionsTokens, conversationTokens } = JSON.parse(line).data;
    if (systemTokens && toolDefinitionsTokens)
      yield {
        before: lines.slice(0, at).join(''),
        used: systemTokens + toolDefinitionsTokens + conversationTokens + 3,
        messages: conversationTokens,
      };
  }
}

export default async function gauge(bench) {
  const root = bench.home ? path.join(bench.home, 'session-state') : path.join(ROOT, 'test/fixtures/recorded');
  const home = bench.folder('gauge');
  fs.mkdirSync(path.join(home, 'session-state'));
  // Each log is measured alone, so the gauge has no other session to learn the size of the tools from.
  const misses = {
    'After an earlier figure': [],
    'With no earlier figure': [],
    'With no earlier figure, Messages alone': [],
  };
  for (const log of fs
    .readdirSync(root)
    .map((name) => path.join(root, name, 'events.jsonl'))
    .filter(fs.existsSync)) {
    for (const { before, used, messages } of figuresIn(log)) {
      fs.writeFileSync(path.join(home, 'session-state', 'cut.jsonl'), before);
      const ours = JSON.parse((await bench.ctxdeck(['context', 'cut', '--json', '--home', home])).stdout);
      const hasFigure = /"(?:conversationTokens|context_current_tokens|inputTokens)":/.test(before);
      misses[hasFigure ? 'After an earlier figure' : 'With no earlier figure'].push(
        100 * Math.abs(ours.used / used - 1),
      );
      if (!hasFigure)
        misses['With no earlier figure, Messages alone'].push(100 * Math.abs(ours.messages / messages - 1));
    }
  }
  for (const [name, values] of Object.entries(misses).filter(([, values]) => values.length > 0)) {
    bench.report(`${name}: median miss`, median(values), '%', {
      atMost: 2,
      note: `${values.filter((miss) => miss <= 5).length} of ${values.length} within 5%`,
    });
  }
}
