import { UserError } from '../../base/errors';
import { fold } from '../../base/text/fold';
import { formatDateTime } from '../../base/text/format';
import { inertJson } from '../../base/text/inert';
import { parseLimit, parseMoment } from '../../base/text/quantity';
import { SearchEngine } from '../../search/engine';
import type { Hit } from '../../search/hits';
import { hasFilters, parseQuery, type Query } from '../../search/query';
import { shortId } from '../../store/home/layout';
import type { Invocation } from '../invocation';
import { warn, write } from '../output';

interface Flags extends Pick<Query, 'repo' | 'branch' | 'file'> {
  tools?: boolean;
  since?: string;
  limit?: string;
}

/** A search that needed ripgrep goes on to index for a while, so that each is quicker than the one before. */
const LEAST_FILL_MS = 50;
const MOST_FILL_MS = 1500;

/** About the time that ripgrep would take for the whole store, judged by the part that it has just read. */
const fillTime = (searchMs: number, scannedShare: number) =>
  Math.min(MOST_FILL_MS, Math.max(LEAST_FILL_MS, searchMs / Math.max(0.3, scannedShare)));

const FLUSHED_LENGTH = 16_000;

function queryOf(words: string[], { repo, branch, file, since }: Flags): Query {
  const given = { repo, branch, file, since: since === undefined ? undefined : parseMoment(since, Date.now()) };
  const query = { ...given, ...parseQuery(words.join(' ')) };
  if (!fold(query.text) && !hasFilters(query))
    throw new UserError('Give some text to find, or a filter such as file:src/auth.ts.');
  return query;
}

function asText(hits: Hit[]): string {
  const { id, updatedAt, name } = hits[0] as Hit;
  const lines = hits.map(({ turn, excerpt }) => `  turn ${turn}: ${excerpt}\n`);
  return `${shortId(id)}  ${formatDateTime(updatedAt)}  ${name}\n${lines.join('')}`;
}

function asJson(hits: Hit[]): string {
  const updatedAt = new Date((hits[0] as Hit).updatedAt).toISOString();
  return hits.map((hit) => `\n  ${inertJson({ ...hit, updatedAt })}`).join(',');
}

export async function search({ environment, args, flags }: Invocation<Flags>): Promise<void> {
  const query = queryOf(args, flags);
  const limit = parseLimit(flags.limit);
  const startedAt = Date.now();
  const engine = new SearchEngine(environment);
  // A write for each of thousands of sessions would take longer than finding them.
  let pending = '';
  let flushing: NodeJS.Immediate | undefined;
  const flush = () => {
    const text = pending;
    clearImmediate(flushing);
    [pending, flushing] = ['', undefined];
    return write(text);
  };
  let count = 0;
  const show = (hits: Hit[]) => {
    pending += flags.json ? (count === 0 ? '[' : ',') + asJson(hits) : (count === 0 ? '' : '\n') + asText(hits);
    count += hits.length;
    if (pending.length >= FLUSHED_LENGTH) return flush();
    flushing ??= setImmediate(flush);
  };
  /** Hits whose words stand apart come after all phrases. */
  const held: Hit[][] = [];
  const onHits = (hits: Hit[]) => (hits[0]?.isPhrase ? show(hits) : void held.push(hits));
  const { unreadable } = await engine.search(query, { tools: flags.tools, limit, onHits });
  for (const hits of held) if (count < limit) await show(hits.slice(0, limit - count));
  await flush();
  if (flags.json) await write(count > 0 ? '\n]\n' : '[]\n');
  else if (count === 0)
    warn(`Nothing found.${flags.tools || !query.text ? '' : ' --tools also searches the input and output of tools.'}`);
  for (const { id, reason } of unreadable) warn(`Session ${id} was not searched: ${reason}`);
  await engine.fill(Date.now() + fillTime(Date.now() - startedAt, engine.scannedShare));
}
