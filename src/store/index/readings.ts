import type { Entry } from '../../events/entry';
import type { CallUsage, UsageTotals } from '../../events/usage';

/** All that one event says about spend. Counters run on across events, so `usage/spends.ts` works out what each adds. */
export type Reading = { id: string; time: number; turn?: number; agent?: string } & (
  | ({ kind: 'call' | 'compaction'; isOurs?: true } & CallUsage)
  /** One that has no record of its own. */
  | { kind: 'reply'; model?: string; output?: number }
  | ({ kind: 'checkpoint' | 'shutdown' } & UsageTotals)
  | { kind: 'run' }
);

/** Picks the readings out of a log's entries. Its public field is plain data, and is saved with the index. */
export class ReadingFold {
  /** The run that is under way records each of its calls. */
  isRecorded = false;

  /** `model` is the main agent's. */
  push(entry: Entry, turn: number, model: string | undefined): Reading | undefined {
    const { id, time, agent } = entry;
    switch (entry.kind) {
      case 'start':
        this.isRecorded = false;
        return { id, time, turn, kind: 'run' };
      case 'usage':
        this.isRecorded = true;
        return { id, time, turn, agent, kind: 'call', isOurs: entry.isOurs || undefined, ...entry.usage };
      case 'reply':
        if (this.isRecorded) return undefined;
        return {
          id,
          time,
          turn,
          agent,
          kind: 'reply',
          model: entry.model ?? (agent ? undefined : model),
          output: entry.outputTokens,
        };
      case 'compactionEnd':
        return (
          entry.usage && {
            id,
            time,
            turn,
            agent,
            kind: 'compaction',
            ...entry.usage,
            model: entry.usage.model ?? model,
          }
        );
      case 'spent':
      case 'shutdown':
        return agent
          ? undefined
          : { id, time, turn, kind: entry.kind === 'spent' ? 'checkpoint' : 'shutdown', ...entry.totals };
      default:
        return undefined;
    }
  }
}
