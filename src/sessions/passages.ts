import { fieldsOf } from '../base/fields';
import { formatBytes, formatTokens } from '../base/text/format';
import type { TextFormat } from '../base/text/parts';
import type { Role } from '../base/text/roles';
import { commandOf, fileOperationOf, patchOf } from '../events/calls';
import { editsOf } from '../events/edits';
import type { EntryOf, ToolCall } from '../events/entry';
import { displayPath } from '../events/paths';
import { titleOf } from '../events/summary-text';

export interface Passage {
  text: string;
  format: TextFormat;
  role?: Role;
}

const DAMAGE_TEXTS = {
  unfinished: 'The log ends in the middle of a record',
  torn: 'A record was cut short here',
  unreadable: 'Unreadable data',
  oversize: 'A record past the size limit is not shown',
};

export const damageText = (entry: EntryOf<'damage'>): string =>
  `${DAMAGE_TEXTS[entry.damage]} (${formatBytes(entry.length)})`;

export function compactionLabel({ checkpoint, summary, before, after }: EntryOf<'compactionEnd'>): string {
  const sizes = before && after ? `${formatTokens(before)} → ${formatTokens(after)}` : '';
  return [checkpoint ? `checkpoint ${checkpoint}` : 'compacted', titleOf(summary), sizes].filter(Boolean).join(' · ');
}

/** What an unfolded call shows: its diffs, or else its arguments and its result. */
export function callPassages(
  call: ToolCall | undefined,
  result: EntryOf<'callEnd'> | undefined,
  cwd: string,
): Passage[] {
  const edits = result ? editsOf(call, result, cwd) : [];
  if (edits.length > 0) {
    const lines = edits.flatMap((edit) => [
      ...(edits.length > 1 ? [`\\ ${displayPath(cwd, edit.path)}`] : []),
      ...edit.diff,
    ]);
    return [{ text: lines.join('\n') || '\\ No lines changed', format: 'diff' }];
  }
  const listed = Object.entries(fieldsOf(call?.args)).map(
    ([key, value]) => `${key}: ${typeof value === 'string' ? value : JSON.stringify(value)}`,
  );
  const command = call && commandOf(call);
  const input = command
    ? `$ ${command}`
    : call &&
      fileOperationOf(call) !== 'view' &&
      (patchOf(call) ?? (typeof call.args === 'string' ? call.args : listed.join('\n')));
  const passages: Passage[] = input ? [{ text: input, format: 'plain', role: 'tool' }] : [];
  if (result)
    passages.push({
      text: result.text.trimEnd() || '(no output)',
      format: 'plain',
      role: result.ok ? 'muted' : 'error',
    });
  return passages;
}
