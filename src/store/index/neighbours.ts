import { boundaryBefore } from '../../events/decode';
import { PRODUCER } from '../../events/entry';
import { listSessions, type SessionRef } from '../home/layout';
import { withLog } from '../home/log';
import { newestFirst, statQuietly } from '../home/stamp';
import type { Overhead } from './context';
import type { Facts } from './fold';
import { foldOf } from './sparse-fold';

const NEIGHBOURS = 24;
const TAIL_BYTES = 32_000;
const KEPT_MS = 10_000;

function recordedIn(ref: SessionRef) {
  try {
    return withLog(ref.log, (log) => {
      const start = log.entries().next().value;
      const { context } = foldOf(log.entries(boundaryBefore(log, Math.max(0, log.size - TAIL_BYTES))));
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

/** Indexing a whole store asks for thousands of sessions in a row. */
let known:
  | {
      home: string;
      until: number;
      sessions: ReturnType<typeof newestFirst>;
      records: Map<string, ReturnType<typeof recordedIn>>;
    }
  | undefined;

/**
 * Older Copilots record the size of their tools only when a run ends, and with MCP servers it ranges from 1k to 40k.
 * Until then, the best guess is what the same version recorded at about the same time, in the same folder if possible.
 */
export function neighbourOverhead(ref: SessionRef, { version, producer }: Facts, cwd: string): Overhead | undefined {
  if (producer === PRODUCER) return undefined;
  if (known?.home !== ref.home || Date.now() > known.until)
    known = {
      home: ref.home,
      until: Date.now() + KEPT_MS,
      sessions: newestFirst(listSessions(ref.home)),
      records: new Map(),
    };
  const { sessions, records } = known;
  const time = statQuietly(ref.log)?.mtimeMs ?? 0;
  const timeOf = ({ log }: (typeof sessions)[number]) => log?.mtimeMs ?? 0;
  const at = sessions.findLastIndex((other) => timeOf(other) >= time);
  const nearest = sessions
    .slice(Math.max(0, at - NEIGHBOURS), at + NEIGHBOURS + 1)
    .filter((other) => other.ref.id !== ref.id)
    .sort((a, b) => Math.abs(timeOf(a) - time) - Math.abs(timeOf(b) - time));
  for (const { ref: other } of nearest.slice(0, NEIGHBOURS))
    if (!records.has(other.id)) records.set(other.id, recordedIn(other));
  const alike = nearest
    .slice(0, NEIGHBOURS)
    .flatMap((other) => records.get(other.ref.id) ?? [])
    .filter((other) => other.version === version);
  return (alike.find((other) => other.cwd === cwd) ?? alike[0])?.overhead;
}
