// How well the gauge foretells each figure that Copilot went on to record, on the store given with --home, else on the recorded fixtures.
import fs from 'node:fs';
import path from 'node:path';
import { median, ROOT } from './bench.mjs';

const FIGURES = /"(conversationTokens|context_current_tokens|currentTokens|systemTokens|inputTokens)":/g;

/** Each place where Copilot recorded the whole context, with the log before it. */
function* figuresIn(log) {
  const lines = fs.readFileSync(log, 'utf8').split(/(?<=\n)/);
  const seen = new Set();
  for (const [at, line] of lines.entries()) {
    if (!/"type": ?"session\.(?:shutdown|compaction_start)"/.test(line) || !line.endsWith('\n')) continue;
    const { id, data } = JSON.parse(line);
    // A second copy of a record did not count the lines that now come before it.
    if (seen.has(id) || !data.systemTokens || !data.toolDefinitionsTokens || !data.conversationTokens) continue;
    seen.add(id);
    yield {
      before: lines.slice(0, at).join(''),
      used: data.systemTokens + data.toolDefinitionsTokens + data.conversationTokens + 3,
      messages: data.conversationTokens,
    };
  }
}

export default async function gauge(bench) {
  const root = bench.home ? path.join(bench.home, 'session-state') : path.join(ROOT, 'test/fixtures/recorded');
  const home = bench.folder('gauge');
  fs.mkdirSync(path.join(home, 'session-state'));
  // Each log is measured alone, so the gauge has no other session to learn the size of the tools from.
  const misses = { messages: [], first: [], later: [] };
  const measure = async (text) => {
    fs.writeFileSync(path.join(home, 'session-state', 'cut.jsonl'), text);
    bench.dropCache();
    return JSON.parse((await bench.ctxdeck(['context', 'cut', '--json', '--home', home])).stdout);
  };
  for (const log of fs
    .readdirSync(root)
    .map((name) => path.join(root, name, 'events.jsonl'))
    .filter(fs.existsSync)) {
    for (const { before, used, messages } of figuresIn(log)) {
      const bare = before.replace(FIGURES, '"hidden_$1":');
      misses.messages.push(100 * Math.abs((await measure(bare)).messages / messages - 1));
      misses[bare === before ? 'first' : 'later'].push(100 * Math.abs((await measure(before)).used / used - 1));
    }
  }
  for (const [name, values, atMost] of [
    ['Messages, with every earlier figure hidden', misses.messages, 1],
    ['The whole, after an earlier figure', misses.later, 2],
    ['The whole, with no earlier figure', misses.first],
  ].filter(([, values]) => values.length > 0))
    bench.report(`${name}: median miss`, median(values), '%', {
      atMost,
      note: `${values.filter((miss) => miss <= 5).length} of ${values.length} within 5%`,
    });
}
