import { messageOf } from '../base/errors';
import { maskAll } from '../base/text/mask';
import { estimateTokens, loadTokenizer } from '../base/text/tokens';
import { readEntry } from '../events/interpret';
import type { Span } from '../events/record';
import { readShellChanges } from '../rewind/changes';
import type { Log } from '../store/home/log';
import { readPlan, readTodos } from '../store/home/notes';
import { Chronicle } from '../store/index/chronicle';
import { ContextMeter, type ContextUse } from '../store/index/gauge';
import type { Scale } from '../store/index/messages';
import { limitOf } from '../store/index/models';
import { readAdditions } from './additions';
import { HistoryFold } from './history';
import type { Progress, SummaryJob } from './job';
import type { LedgerInput } from './ledger/facts';
import type { Notes } from './verbatim';

/** A session as it is at the cut. */
export interface Survey {
  history: HistoryFold;
  material: LedgerInput;
  notes: Notes;
  use: ContextUse;
  scale: Scale;
  limit?: number;
  cut: number;
  notices: string[];
}

const PROGRESS_BYTES = 8 << 20;
/** A larger context shrinks whatever its exact size, and counting it would take longer than all the rest. */
const MAX_COUNTED_TOKENS = 400_000;

export async function survey(job: SummaryJob, log: Log, report: (progress: Progress) => void): Promise<Survey> {
  const { ref } = job;
  const cut = job.window?.cut ?? log.size;
  const history = new HistoryFold();
  let reportAt = 0;
  for (const entry of log.entries(0, cut)) {
    history.push(entry);
    if (entry.offset < reportAt) continue;
    report({ stage: 'reading', share: entry.offset / cut, label: 'reading the log' });
    reportAt = entry.offset + PROGRESS_BYTES;
  }
  report({ stage: 'writing', share: 0, label: 'writing the ledger' });
  const { seen, cwd, index } = history;
  const notices: string[] = [];
  if (index.digest.flaws.some(({ kind }) => kind !== 'mended' && kind !== 'unfinished'))
    notices.push('The log has damaged records, which this summary leaves out. `ctxdeck doctor` may recover some.');
  const todos = await readTodos(ref).catch((error) => {
    notices.push(messageOf(error));
    return [];
  });
  const byShell = readShellChanges(ref, log, index.digest).filter(({ turn }) => turn > seen.since.turns);
  const changed = new Chronicle([...index.digest.changes.slice(seen.since.changes), ...maskAll(byShell)]).files;
  const meter = new ContextMeter(index.context, await loadTokenizer());
  const isHuge = index.context.roughTokens > MAX_COUNTED_TOKENS;
  // Copilot sends the keys, so they count.
  const unmasked = (span: Span) => readEntry(log, span);
  const use = (isHuge ? new ContextMeter(index.context, estimateTokens) : meter).measure(unmasked);
  return {
    history,
    material: { seen, cwd, changed, additions: readAdditions(ref), read: log.entryAt },
    notes: maskAll({ plan: readPlan(ref) ?? '', todos }),
    use,
    scale: meter.scale(unmasked),
    limit:
      job.window?.limit ?? limitOf(use.model, use.loggedLimit ?? job.configured?.maxPromptTokens, job.limits)?.tokens,
    cut,
    notices,
  };
}
