import { plural } from '../base/text/format';
import type { Marked } from '../base/text/roles';
import type { Attention, Listing } from './panes/sessions/listing';
import { type Row, rowOf, space, spread, widthOf } from './text/row';
import { FINISHED_LOOK, STATUS_LOOKS } from './text/status';

function countsOf({ waiting, finished, working, idle }: Attention) {
  return [
    { ...STATUS_LOOKS.waiting, word: 'waiting', count: waiting.length, role: 'attention' as const },
    { ...STATUS_LOOKS.working, count: working },
    { ...STATUS_LOOKS.idle, count: idle },
    ...(finished.length > 0 ? [{ ...FINISHED_LOOK, count: finished.length }] : []),
  ];
}

/** For the terminal's title bar. */
export const windowTitle = ({ attention }: Listing): string =>
  [
    ...(attention ? countsOf(attention) : []).flatMap(({ count, word }) => (count > 0 ? `${count} ${word}` : [])),
    'ctxdeck',
  ].join(' · ');

/** Who needs the user, in the fullest form that fits. `notes` are the forms of what stands at the right, fullest first. */
export function headerRow({ attention, storeCount }: Listing, notes: readonly Row[], width: number): Row {
  const counts = (hasMarks: boolean) =>
    (attention ? countsOf(attention) : []).flatMap(({ mark, count, word, role }): Row => {
      const text = `${hasMarks ? `${mark} ` : ''}${count} ${word}`;
      const marked: Marked = count === 0 ? [text, 'muted'] : [role === 'attention' ? ` ${text} ` : text, role];
      return [space(hasMarks ? 2 : 1), ...rowOf(marked), space(1)];
    });
  const name = rowOf([' ctxdeck', 'heading']);
  const total = rowOf([attention ? `  ${plural(storeCount, 'session')}` : '', 'muted']);
  const forms = [[...name, ...counts(true), ...total], [...name, ...counts(true)], counts(true), counts(false)];
  for (const note of [...notes, []]) {
    const left = forms.find((form) => widthOf(form) + widthOf(note) + 1 < width);
    if (left) return spread(left, note, width - 1);
  }
  return counts(false);
}
