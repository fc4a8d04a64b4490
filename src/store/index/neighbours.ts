import { boundaryBefore } from '../../events/decode';
import { PRODUCER } from '../../events/entry';
import { listSessions, type SessionRef } from '../home/layout';
import { withLog } from '../home/log';
import { newestFirst, statQuietly } from '../home/stamp';
import { ContextFold, type Overhead } from './context';
import type { DigestFacts } from './digest';

const NEIGHBOURS = 24;
const TAIL_BYTES = 32_000;

function recordedIn(ref: SessionRef) {
  try {
    return withLog(ref.log, (log) => {
      const start = log.entries().next().value;
      const context = new ContextFold();
      for (const entry of log.entries(boundaryBefore(log, Math.max(0, log.size - TAIL_BYTES)))) context.push(entry);
      if (start?.kind !== 'start' || !context.tools || !context.system) return [];
      return {
        version: start.version,
        cwd: start.place.cwd,
        overhead: { system: context.system.tokens, tools: context.tools },
      };
    });
  } catch {
    return [];
  }
}

/**
 * Older Copilots record the size of their tools only when a run ends, and with MCP servers it ranges from 1k to 40k.
 * Until then, the best guess is what the same version recorded at about the same time, in the same folder if possible.
 */
export function neighbourOverhead(ref: SessionRef, { version, cwd, producer }: DigestFacts): Overhead | undefined {
  if (producer === PRODUCER) return undefined;
  const time = statQuietly(ref.log)?.mtimeMs ?? 0;
  const distance = ({ log }: { log?: { mtimeMs: number } }) => Math.abs((log?.mtimeMs ?? 0) - time);
  const nearest = newestFirst(listSessions(ref.home).filter(({ id }) => id !== ref.id)).sort(
    (a, b) => distance(a) - distance(b),
  );
  const alike = nearest
    .slice(0, NEIGHBOURS)
    .flatMap((other) => recordedIn(other.ref))
    .filter((other) => other.version === version);
  return (alike.find((other) => other.cwd === cwd) ?? alike[0])?.overhead;
}
