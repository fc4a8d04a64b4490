import type { Editor } from './editor';
import { piece, type Row, slice } from './row';

/** More than any terminal is wide. Only this much on each side of the caret is laid out. */
const REACH = 600;

/** A one-line text box, scrolled so that the caret is in sight. */
export function inputRow({ text, caret }: Editor, width: number, placeholder: string): { row: Row; caret: number } {
  if (!text) return { row: [piece(placeholder, 'muted')], caret: 0 };
  const before = piece(text.slice(Math.max(0, caret - REACH), caret));
  const start = Math.max(0, before.width - width + 1);
  return {
    row: slice([before, piece(text.slice(caret, caret + REACH))], start, start + width),
    caret: before.width - start,
  };
}
