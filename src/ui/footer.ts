import type { App } from './app';
import { activeBindings, activeEditor } from './input';
import { keyLabel } from './screen/keys';
import { indented } from './text/box';
import { fit, type Row, rowOf, space, widthOf } from './text/row';
import { wrap } from './text/wrap';

const MAX_MESSAGE_ROWS = 4;
const ALWAYS_SHOWN = ['tab', '?', 'q'];

/** As many of the keys that work now as fit. Tab, help and quit are never the ones left out. */
export function footerRow(app: App, width: number): Row {
  const isTyping = Boolean(activeEditor(app));
  const taken = new Set<string>();
  const hints = activeBindings(app).flatMap(({ keys = [], label, disabled }) => {
    const key = keys.find((name) => !taken.has(name) && !(isTyping && name.length === 1));
    for (const name of keys) taken.add(name);
    const text = typeof label === 'function' ? label(app) : label;
    return key && text && !disabled?.(app)
      ? { key, row: [space(1), ...rowOf([keyLabel(key), 'key'], [` ${text} `, 'muted'])] }
      : [];
  });
  let room = width - widthOf(hints.flatMap(({ key, row }) => (ALWAYS_SHOWN.includes(key) ? row : [])));
  return fit(
    hints.flatMap(({ key, row }) => {
      if (ALWAYS_SHOWN.includes(key)) return row;
      room -= widthOf(row);
      return room >= 0 ? row : [];
    }),
    width,
  );
}

/** What just happened, or what is being waited for. It lies over the bottom of the panes. */
export function messageRows({ message, job }: App, width: number): Row[] {
  const rows = message
    ? wrap([[message.text.slice(0, 2000), message.role]], width - 2)
    : job?.isSlow
      ? wrap([[`${job.label}…`, 'warning']], width - 2)
      : [];
  return indented(rows.slice(0, MAX_MESSAGE_ROWS)).map((row) => fit(row, width));
}
