import { messageOf } from '../base/errors';
import { maskAll } from '../base/text/mask';
import { loadTokenizer } from '../base/text/tokens';
import { readChanges } from '../rewind/changes';
import type { Log } from '../store/home/log';
import { readPlan, readTodos } from '../store/home/notes';
import { changedFiles } from '../store/index/chronicle';
import type { ContextUse } from '../store/index/gauge';
import { ContextMeter } from '../store/index/gauge';
import type { Scale } from '../store/index/messages';
import { limitOf } from '../store/index/models';
import { SessionIndex } from '../store/index/session-index';
import { readAdditions } from './additions';
import { observationsOf } from './history';
import type { Progress, SummaryJob } from './job';
import type { LedgerInput } from './ledger/facts';
import type { Notes } from './verbatim';

/** A session as it is at the cut. */
export interface Survey {
  index: SessionIndex;
  material: LedgerInput;
  notes: Notes;
  use: ContextUse;
  scale: Scale;
  limit?: number;
  cut: number;
  notices: string[];
}

const PROGRESS_MS = 80;

/** `log` masks keys. */
export async function survey(job: SummaryJob, log: Log, report: (progress: Progress) => void): Promise<Survey> {
  const { ref } = job;
  const cut = job.window?.cut ?? log.size;
  const index = new SessionIndex(job.folders, ref);
  // Copilot sends the keys, so they count.
  const unmasked = log.unmasked();
  do report({ stage: 'reading', share: index.cursor.offset / (cut || 1), label: 'reading the log' });
  while (!index.update(unmasked, { to: cut, deadline: Date.now() + PROGRESS_MS }));
  report({ stage: 'writing', share: 0, label: 'writing the ledger' });
  const count = await loadTokenizer();
  const use = await index.measure(unmasked);
  if (!job.window) index.save();
  const notices: string[] = [];
  if (index.read('flaws').some(({ kind }) => kind !== 'mended'))
    notices.push('The log has damaged records, which this summary leaves out. `ctxdeck doctor` may recover some.');
  const todos = await readTodos(ref).catch((error) => {
    notices.push(messageOf(error));
    return [];
  });
  const { clearedAt } = index.facts;
  const earlierTurns = clearedAt > 0 ? index.read('turns').filter(({ offset }) => offset < clearedAt).length : -1;
  const changes = [...(await readChanges(index, log))].filter(({ turn, source }) =>
    'result' in source ? source.result.offset >= clearedAt : turn > earlierTurns,
  );
  const seen = observationsOf(index, log);
  const changed = changedFiles(changes);
  return {
    index,
    material: { seen, cwd: index.timeline.cwd, changed, additions: readAdditions(ref) },
    notes: maskAll({ plan: readPlan(ref) ?? '', todos }),
    use,
    scale: new ContextMeter().scale(index.context, unmasked.entryAt, count),
    limit: job.window?.limit ?? limitOf(use, { limits: job.limits, provider: job.configured })?.tokens,
    cut,
    notices,
  };
}
