import { plural } from '../../base/text/format';
import { startsTurn } from '../../events/entry';
import { MarkdownExport } from '../../sessions/export';
import { resolveSession } from '../../store/catalog/resolve';
import { summarize } from '../../store/catalog/summarize';
import { type Log, withLog } from '../../store/home/log';
import { wordsOf } from '../../store/index/fold';
import { Timeline } from '../../store/index/timeline';
import type { Invocation } from '../invocation';
import { printJson, warn, write } from '../output';

const WRITE_LENGTH = 200_000;

function turnsOf(log: Log) {
  const turns: { number: number; prompt: string; time: string | null; replies: string[]; answers: string[] }[] = [];
  const preamble: string[] = [];
  const timeline = new Timeline();
  let flaws = 0;
  for (const entry of log.entries()) {
    const words = wordsOf(entry, timeline.push(entry)?.call);
    if (entry.kind === 'damage' || entry.mended) flaws++;
    if (startsTurn(entry))
      turns.push({
        number: timeline.turn,
        prompt: entry.text,
        time: entry.time ? new Date(entry.time).toISOString() : null,
        replies: [],
        answers: [],
      });
    else if (!words?.trim() || entry.agent) continue;
    else if (entry.kind === 'callEnd') turns.at(-1)?.answers.push(words);
    else if (entry.kind === 'damage' || entry.kind === 'reply') (turns.at(-1)?.replies ?? preamble).push(words);
  }
  return { turns, repliesBeforeFirstTurn: preamble, damagedPlaces: flaws };
}

async function writeMarkdown(log: Log, name: string, isFull: boolean): Promise<number> {
  const markdown = new MarkdownExport(isFull);
  let pending = `# ${name}`;
  let flaws = 0;
  let wasItem = false;
  const add = (paragraphs: string[]) => {
    for (const paragraph of paragraphs.filter(Boolean)) {
      const isItem = paragraph.startsWith('- ');
      pending += (isItem && wasItem ? '\n' : '\n\n') + paragraph;
      wasItem = isItem;
    }
  };
  for (const entry of log.entries()) {
    if (entry.kind === 'damage' || entry.mended) flaws++;
    add(markdown.push(entry));
    if (pending.length < WRITE_LENGTH) continue;
    await write(pending);
    pending = '';
  }
  add(markdown.end());
  await write(`${pending}\n`);
  return flaws;
}

export async function show({ environment, args, flags }: Invocation<{ full?: boolean }>): Promise<void> {
  const ref = await resolveSession(environment, args[0] as string);
  const { id, name, trouble } = summarize(ref);
  await withLog(ref.log, async (log) => {
    if (flags.json) return printJson({ id, name, ...turnsOf(log) });
    const flaws = await writeMarkdown(log, name, Boolean(flags.full));
    const note = flaws > 0 ? `the log is damaged in ${plural(flaws, 'place')}` : trouble;
    if (note) warn(`Note: ${note}. All that can be recovered is shown. \`ctxdeck doctor ${id}\` says more.`);
  });
}
