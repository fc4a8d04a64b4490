import { formatDateTime, formatLineCounts } from '../base/text/format';
import { oneLine } from '../base/text/inert';
import { hasFailed, subjectOf } from '../events/calls';
import { countDiff, editsOf } from '../events/edits';
import { type Entry, type EntryOf, startsTurn, type ToolCall } from '../events/entry';
import { answerIn, saidIn, speaks } from '../events/speech';
import { summaryMarkdown } from '../events/summary-text';
import { outcomeOf } from '../store/index/chronicle';
import { Timeline } from '../store/index/timeline';
import { callPassages, compactionLabel, damageText } from './passages';

const ticksAround = (text: string, least: number) =>
  '`'.repeat((text.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length + 1), least));

const code = (text: string) =>
  text ? `${ticksAround(text, 1)}${text.includes('`') ? ` ${text} ` : text}${ticksAround(text, 1)}` : '';

const fenced = (text: string, language = '') => `${ticksAround(text, 3)}${language}\n${text}\n${ticksAround(text, 3)}`;

const quoted = (text: string) => text.trimEnd().replace(/^/gm, '> ');

/** Turns a log into Markdown an entry at a time, so that a log of any size streams. */
export class MarkdownExport {
  readonly #timeline = new Timeline();

  /** `isFull` adds reasoning, sub-agents' messages, and the input and output of tools. */
  constructor(private readonly isFull: boolean) {}

  /** The paragraphs for one entry. */
  push(entry: Entry): string[] {
    const { isFull } = this;
    const who = entry.agent ? 'Sub-agent' : 'System';
    const paired = this.#timeline.push(entry);
    switch (entry.kind) {
      case 'prompt': {
        if (!startsTurn(entry)) return isFull ? [`**${who} prompt**`, fenced(entry.text || entry.sent)] : [];
        const attachments = entry.attachments.map(({ name }) => `- Attached: ${code(oneLine(name))}`);
        return [
          `## Turn ${this.#timeline.turn}${entry.time ? ` · ${formatDateTime(entry.time)}` : ''}`,
          quoted(entry.text),
          attachments.join('\n'),
        ];
      }
      case 'reply':
        if (entry.agent) return isFull && entry.text.trim() ? ['**Sub-agent**', quoted(entry.text)] : [];
        return [
          isFull && entry.reasoning ? `**Reasoning**\n\n${fenced(entry.reasoning.trim())}` : '',
          saidIn(entry).trim(),
        ];
      case 'callEnd': {
        const call = paired?.call;
        const isSpeech = call && speaks(call) && entry.ok && !entry.agent;
        const answer = entry.agent ? undefined : answerIn(entry, call);
        return [...(isSpeech ? [] : this.#call(call, entry)), ...(answer ? ['**Answer**', quoted(answer)] : [])];
      }
      case 'compactionEnd':
        return entry.ok
          ? [`**Compaction: ${oneLine(compactionLabel(entry))}**`, quoted(summaryMarkdown(entry.summary))]
          : [];
      case 'error':
        return [`**Error:** ${code(oneLine(entry.text, 2000))}`];
      case 'abort':
        return ['**Cancelled**'];
      case 'damage':
        return [`**Damaged log:** ${damageText(entry)}.`, entry.text && quoted(entry.text)];
      default:
        return [];
    }
  }

  /** The calls that never got a result. */
  end(): string[] {
    return this.#timeline.open.flatMap((open) => this.#call(this.#timeline.callOf(open), undefined));
  }

  #call(call: ToolCall | undefined, result: EntryOf<'callEnd'> | undefined): string[] {
    const { cwd } = this.#timeline;
    const { added, removed } = countDiff(result ? editsOf(call, result, cwd).flatMap((edit) => edit.diff) : []);
    const outcome = result ? (hasFailed(result) ? outcomeOf(result) : formatLineCounts(added, removed)) : 'no result';
    const line = `- ${result?.agent ? 'sub-agent: ' : ''}${code(`${oneLine(call?.name ?? 'result')} ${call ? subjectOf(call, cwd) : ''}`.trim())}${outcome && ` (${outcome})`}`;
    return [
      line,
      ...(this.isFull
        ? callPassages(call, result, cwd).map(({ text, format }) => fenced(text, format === 'diff' ? format : ''))
        : []),
    ];
  }
}
