import { z } from 'zod';
import { nextTurnOfLoop } from '../../base/async';
import { termsOf } from '../../base/text/fold';
import { plural } from '../../base/text/format';
import { argumentsText } from '../../events/calls';
import { type Entry, startsTurn } from '../../events/entry';
import type { SessionRef } from '../../store/home/layout';
import { type Log, withMaskedLog } from '../../store/home/log';
import { Timeline } from '../../store/index/timeline';
import { startOf } from './output';
import { defineTool } from './tool';

const MAX_SHOWN = 12;
const NOTE_BYTES = 120;
const ENTRIES_PER_SLICE = 2000;

interface Excerpt {
  turn: number;
  speaker: string;
  text: string;
  /** Where the query is in the text. */
  at: number;
}

/** Copilot puts the server's name before that of an MCP tool. */
const isRecall = (name: string) => name === 'recall' || name === 'ctxdeck-recall';

/** `name` is the tool of a result. What recall itself was asked and gave is left out. */
function passageOf(entry: Entry, name = 'a command'): [speaker: string, text: string] | undefined {
  switch (entry.kind) {
    case 'prompt':
      return [
        startsTurn(entry) ? 'user' : 'system',
        entry.sent.includes(entry.text) ? entry.sent : `${entry.text}\n${entry.sent}`,
      ];
    case 'reply': {
      const calls = entry.calls.filter(({ name }) => !isRecall(name));
      return [
        'assistant',
        [entry.text, ...calls.map((call) => `${call.name} ${argumentsText(call)}`)].join('\n').trim(),
      ];
    }
    case 'callEnd':
      return isRecall(name) ? undefined : [`result of ${name}`, entry.text];
    default:
      return undefined;
  }
}

async function findPassages(log: Log, query: string, onlyTurn: number | undefined, signal: AbortSignal) {
  const words = termsOf(query).map((term) => term.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&').replaceAll(' ', '\\s+'));
  const [phrase, patterns] = [new RegExp(words.join('\\s+'), 'i'), words.map((word) => new RegExp(word, 'i'))];
  const found: (Omit<Excerpt, 'text'> & Pick<Entry, 'offset' | 'length'> & { rank: number })[] = [];
  const timeline = new Timeline();
  let seen = 0;
  for (const entry of log.entries()) {
    if (++seen % ENTRIES_PER_SLICE === 0) await nextTurnOfLoop();
    signal.throwIfAborted();
    const [speaker, passage] = passageOf(entry, timeline.push(entry)?.call?.name) ?? [];
    const text = passage?.normalize();
    const { turn } = timeline;
    if (!speaker || !text || (onlyTurn ?? turn) !== turn || !patterns.every((word) => word.test(text))) continue;
    const whole = text.search(phrase);
    const rank = words.length === 0 ? 0 : (whole < 0 ? 2 : 0) + (speaker === 'user' ? 0 : 1);
    const at = whole < 0 ? text.search(patterns[0] as RegExp) : whole;
    found.push({ turn, speaker, at, rank, offset: entry.offset, length: entry.length });
  }
  return found.sort((a, b) => a.rank - b.rank);
}

function excerpt({ turn, speaker, text, at }: Excerpt, bytes: number): string {
  const from = Buffer.byteLength(text) <= bytes ? 0 : Math.max(0, at - Math.floor(bytes / 12));
  const shown = startOf(text.slice(from).toWellFormed(), bytes);
  return `[turn ${turn}, ${speaker}]\n${from > 0 ? '…' : ''}${shown}${from + shown.length < text.length ? '…' : ''}`;
}

export const RECALL_DESCRIPTION =
  "Search this session's whole history, also what compaction removed, and get the original text.";

export const RECALL_ARGUMENTS = {
  query: z.string().default('').describe('Words that must all occur, in any letter case.'),
  turn: z.number().optional().describe('Only this turn, from 1. With no query, all of it.'),
  skip: z.number().min(0).default(0).describe('Matches to pass over.'),
};

/** The answer of `recall`, for the built-in engine and for `ctxdeck mcp`. */
export const recallFrom = (
  ref: SessionRef,
  { query, turn, skip }: z.infer<z.ZodObject<typeof RECALL_ARGUMENTS>>,
  outputBytes: number,
  signal: AbortSignal,
): Promise<string> =>
  withMaskedLog(ref.log, async (log) => {
    const found = await findPassages(log, query, turn, signal);
    const page = found.slice(skip, skip + MAX_SHOWN).map((match) => {
      const text = passageOf(log.entryAt(match) as Entry)?.[1] ?? '';
      return { ...match, text };
    });
    // Short passages leave their share of the room to the long ones.
    let room = outputBytes - NOTE_BYTES;
    const shown = new Map<Excerpt, string>();
    for (const passage of page.toSorted((a, b) => a.text.length - b.text.length)) {
      const text = excerpt(passage, Math.max(1, Math.floor(room / (page.length - shown.size)) - 50));
      room -= Buffer.byteLength(text) + 2;
      shown.set(passage, text);
    }
    const more = found.length > skip + page.length ? ` Give skip: ${skip + page.length} for more.` : '';
    const head = `${plural(found.length, 'match', 'matches')}.${more}`;
    return [head, ...page.map((passage) => shown.get(passage))].join('\n\n');
  });

export const recall = defineTool(RECALL_DESCRIPTION, RECALL_ARGUMENTS, (wanted, { ref, outputBytes }) => ({
  run: async ({ signal }) => ({ ok: true, text: await recallFrom(ref, wanted, outputBytes, signal) }),
}));
