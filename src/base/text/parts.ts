/** In `pairs`, each line is a label, a tab and a value. */
export type TextFormat = 'markdown' | 'plain' | 'diff' | 'pairs';

const SOFT_LENGTH = 1500;
const HARD_LENGTH = 6000;
const FENCE = /^\s*(`{3,}|~{3,})(.{0,40})/;

function* boundedLines(text: string, format: TextFormat): Generator<string> {
  for (let line of text.split('\n')) {
    while (line.length > HARD_LENGTH) {
      const space = line.lastIndexOf(' ', HARD_LENGTH - 1) + 1;
      const end =
        space > HARD_LENGTH / 2 ? space : HARD_LENGTH - Number((line.codePointAt(HARD_LENGTH - 1) as number) > 0xffff);
      yield line.slice(0, end);
      // The first character of a diff's line is its mark.
      line = (format === 'diff' ? line.charAt(0) : '') + line.slice(end);
    }
    yield line;
  }
}

/**
 * Cuts a text into parts that can each be laid out alone, so that no frame pays for a whole long message.
 * Markdown is cut between paragraphs where it can be, and a code block that is cut is opened again.
 */
export function splitParts(text: string, format: TextFormat): string[] {
  if (text.length <= (format === 'pairs' ? HARD_LENGTH : SOFT_LENGTH)) return [text];
  const parts: string[] = [];
  let lines: string[] = [];
  let length = 0;
  let fence: RegExpExecArray | undefined;
  for (const line of boundedLines(text, format)) {
    const isClean = format !== 'markdown' || (!fence && lines.at(-1)?.trim() === '' && /^\S/.test(line));
    if (lines.length > 0 && (length + line.length > HARD_LENGTH || (length > SOFT_LENGTH && isClean))) {
      parts.push(lines.join('\n') + (isClean && format === 'markdown' ? '\n' : ''));
      lines = fence ? [fence[0]] : [];
      length = 0;
    }
    lines.push(line);
    length += line.length + 1;
    const marker = format === 'markdown' ? FENCE.exec(line) : null;
    if (marker && !fence) fence = marker[2]?.includes('`') ? undefined : marker;
    else if (marker && fence && marker[1]?.startsWith(fence[1] as string) && !marker[2]?.trim()) fence = undefined;
  }
  return [...parts, lines.join('\n')];
}
