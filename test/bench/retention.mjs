// The share of changed files that a summary names. The files are those of `ctxdeck chronicle`.
import fs from 'node:fs';
import path from 'node:path';

const MAX_SESSIONS = 40;
const MAX_LOG_BYTES = 100e6;
/** Names fit if their lines take up to 5% of a 128,000-token window. */
const FITTING_TOKENS = 6400;
const LINE_TOKENS = 6;

const baseName = (file) => file.split(/[\\/]/).at(-1);

export function readEvents(file) {
  return fs
    .readFileSync(file, 'utf8')
    .split('\n')
    .flatMap((line) => {
      try {
        const event = JSON.parse(line);
        return event.data ? event : [];
      } catch {
        return [];
      }
    });
}

/** A scratch home that holds these events as one session. */
export function homeWith(bench, events) {
  const home = bench.folder('cut');
  const id = crypto.randomUUID();
  const dir = path.join(home, 'session-state', id);
  fs.mkdirSync(dir, { recursive: true });
  fs.writeFileSync(path.join(dir, 'events.jsonl'), events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  return { home, id };
}

const isMain = ({ agentId, data }) => !agentId && !data.parentToolCallId;

/** Compacts a copy of the log at Copilot's last compaction, or else at its end. Undefined if it is too small to compact. */
async function measure(bench, log) {
  const all = readEvents(log);
  const end = all.findLastIndex((event) => isMain(event) && event.data.summaryContent);
  const start = all.slice(0, Math.max(0, end)).findLastIndex(({ type }) => type === 'session.compaction_start');
  const events = start < 0 ? all : all.slice(0, start);
  const { home, id } = homeWith(bench, events);
  const run = (...args) => bench.ctxdeck([...args, id, '--json', '--home', home], { reject: false });
  const [compacted, chronicle] = await Promise.all([run('compact', '--dry-run'), run('chronicle')]);
  fs.rmSync(home, { recursive: true });
  if (/would not shrink|no conversation|Nothing has been added/.test(compacted.stderr)) return undefined;
  if (compacted.failed) throw new Error(`${log}: ${compacted.stderr}`);
  const paths = JSON.parse(chronicle.stdout).files.map((file) => file.path);
  return {
    files: paths.map(baseName),
    fits: paths.reduce((sum, file) => sum + file.length / 4 + LINE_TOKENS, 0) <= FITTING_TOKENS,
    ours: JSON.parse(compacted.stdout).summary,
    theirs: start < 0 ? undefined : all[end].data.summaryContent,
  };
}

/** The logs of a Copilot home that are measured, largest first. */
export function largestLogs(home) {
  const root = path.join(home, 'session-state');
  return fs
    .readdirSync(root)
    .map((name) => path.join(root, name.endsWith('.jsonl') ? name : `${name}/events.jsonl`))
    .filter((log) => fs.existsSync(log) && fs.statSync(log).size <= MAX_LOG_BYTES)
    .sort((a, b) => fs.statSync(b).size - fs.statSync(a).size)
    .slice(0, MAX_SESSIONS);
}

/** `hasRealSummaries` is false for a generated store, whose summaries are filler. */
export async function reportRetention(bench, home, hasRealSummaries) {
  const sessions = [];
  for (const log of largestLogs(home)) sessions.push(...[await measure(bench, log)].filter(Boolean));
  const recorded = sessions.filter((session) => hasRealSummaries && session.theirs);
  const rows = [
    ['the ledger, where they fit', sessions.filter((session) => session.fits), 'ours', 100],
    ['the ledger, where they may not fit', sessions.filter((session) => !session.fits), 'ours'],
    ['the ledger, where Copilot compacted', recorded, 'ours'],
    ["Copilot's summary at the same cut", recorded, 'theirs'],
  ];
  for (const [name, chosen, summary, atLeast] of rows) {
    const found = chosen.flatMap((session) => session.files.map((file) => session[summary].includes(file)));
    const named = found.filter(Boolean).length;
    const note = `${named} of ${found.length}, in ${chosen.length} sessions`;
    if (found.length > 0)
      bench.report(`Changed files named by ${name}`, (100 * named) / found.length, '%', { atLeast, note });
  }
}
