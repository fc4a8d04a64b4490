import { formatDateTime } from '../../base/text/format';
import type { Turn } from '../../store/index/fold';
import { Editor } from '../text/editor';
import type { Dialog } from './dialog';
import { DialogList } from './dialog';

/** A list of turns, oldest first, that a text box narrows by number or by prompt. */
export function turnPicker(
  turns: readonly Turn[],
  selected: number,
): Required<Pick<Dialog, 'input' | 'placeholder' | 'onInput'>> & { list: DialogList<Turn> } {
  const input = new Editor();
  const digits = String(turns.length).length;
  const list = new DialogList<Turn>(
    turns,
    ({ number, excerpt, time }) => ({
      left: [[`${String(number).padStart(digits)}  `, 'muted'], [excerpt]],
      right: [[time ? formatDateTime(time) : '', 'muted']],
      terms: [input.text.trim()],
    }),
    'No turn fits.',
  );
  list.position.index = Math.max(0, selected - 1);
  const onInput = () => {
    const text = input.text.trim().toLowerCase();
    list.items = turns.filter(({ number, excerpt }) => String(number) === text || excerpt.toLowerCase().includes(text));
    const numbered = list.items.findIndex(({ number }) => String(number) === text);
    list.position.index = numbered >= 0 ? numbered : Math.max(0, list.items.length - 1);
  };
  return { input, placeholder: 'search by number or by prompt', list, onInput };
}
