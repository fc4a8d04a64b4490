// The share of changed files and open failures that a summary names. The failures are worked out here, from the raw
// events, so that the ledger is not measured with its own code. The files are those of `ctxdeck chronicle`.
import fs from 'node:fs';
import path from 'node:path';

const MAX_SESSIONS = 40;
const MAX_LOG_BYTES = 100e6;
const NAMING_LENGTH = 40;
/** Names fit if their lines take up to half of the ledger's budget for a 128,000-token window. */
const FITTING_TOKENS = 2240;
const LINE_TOKENS = { files: 10, failures: 55 };

const spaced = (text) => text.replace(/\s+/g, ' ').trim();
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

/** The commands and the edits whose last try failed. */
function openFailures(events) {
  const subjects = new Map();
  const open = new Set();
  for (const { type, data } of events.filter(isMain)) {
    if (type === 'tool.execution_start') {
      const { command, path: file } = data.arguments ?? {};
      if (['bash', 'powershell'].includes(data.toolName) && command) subjects.set(data.toolCallId, spaced(command));
      else if (['edit', 'create'].includes(data.toolName) && file) subjects.set(data.toolCallId, baseName(file));
    } else if (type === 'tool.execution_complete' && subjects.has(data.toolCallId)) {
      const failed = !data.success || /exit code -?[1-9]\d*>\s*$/.test(data.result?.content ?? '');
      open[failed ? 'add' : 'delete'](subjects.get(data.toolCallId));
    }
  }
  return [...open].map((subject) => subject.slice(0, NAMING_LENGTH));
}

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
  const failures = openFailures(events);
  const tokens = (names, each) => names.reduce((sum, name) => sum + name.length / 4 + each, 0);
  return {
    files: paths.map(baseName),
    failures,
    fits: tokens(paths, LINE_TOKENS.files) + tokens(failures, LINE_TOKENS.failures) <= FITTING_TOKENS,
    ours: spaced(JSON.parse(compacted.stdout).summary),
    theirs: start < 0 ? undefined : spaced(all[end].data.summaryContent),
  };
}

/** `hasRealSummaries` is false for a generated store, whose summaries are filler. */
export async function reportRetention(bench, home, hasRealSummaries) {
  const root = path.join(home, 'session-state');
  const logs = fs
    .readdirSync(root)
    .map((name) => path.join(root, name.endsWith('.jsonl') ? name : `${name}/events.jsonl`))
    .filter((log) => fs.existsSync(log) && fs.statSync(log).size <= MAX_LOG_BYTES)
    .sort((a, b) => fs.statSync(b).size - fs.statSync(a).size);
  const sessions = [];
  for (const log of logs.slice(0, MAX_SESSIONS)) sessions.push(...[await measure(bench, log)].filter(Boolean));
  const recorded = sessions.filter((session) => hasRealSummaries && session.theirs);
  const rows = [
    ['the ledger, where they fit', sessions.filter((session) => session.fits), 'ours', 100],
    ['the ledger, where they may not fit', sessions.filter((session) => !session.fits), 'ours'],
    ['the ledger, where Copilot compacted', recorded, 'ours'],
    ["Copilot's summary at the same cut", recorded, 'theirs'],
  ];
  for (const [kind, label] of [
    ['files', 'Changed files'],
    ['failures', 'Open failures'],
  ]) {
    for (const [name, chosen, summary, atLeast] of rows) {
      const found = chosen.flatMap((session) => session[kind].map((it) => session[summary].includes(it)));
      const named = found.filter(Boolean).length;
      const note = `${named} of ${found.length}, in ${chosen.length} sessions`;
      if (found.length > 0)
        bench.report(`${label} named by ${name}`, (100 * named) / found.length, '%', { atLeast, note });
    }
  }
}
