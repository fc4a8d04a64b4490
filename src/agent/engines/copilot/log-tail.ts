import type { Entry } from '../../../events/entry';
import type { SessionRef } from '../../../store/home/layout';
import { withLog } from '../../../store/home/log';

/** Reads what Copilot adds to a log. ACP tells neither a prompt's event, nor a failure, nor a compaction. */
export class LogTail {
  #offset: number;

  constructor(private readonly ref: SessionRef) {
    this.#offset = withLog(ref.log, (log) => log.size);
  }

  /** The main agent's entries since the last call. Undefined if the log has been cut. */
  read(): Entry[] | undefined {
    return withLog(this.ref.log, (log) => {
      const entries = log.size < this.#offset ? undefined : [...log.entries(this.#offset)];
      const last = entries?.at(-1);
      const isUnfinished = last?.kind === 'damage' && last.damage === 'unfinished';
      this.#offset = isUnfinished ? last.offset : log.size;
      return entries?.filter((entry) => !entry.agent);
    });
  }
}
