import type { Binding } from './commands/command';
import { keyLabel } from './screen/keys';
import type { StatusBar } from './status-bar';
import { indented } from './text/list-rows';
import type { Row } from './text/row';
import { rowOf, space, widthOf } from './text/row';
import { wrap } from './text/wrap';

const MAX_MESSAGE_ROWS = 4;
const ALWAYS_SHOWN = ['tab', '?', 'q'];

/** The key and the label of each binding that has one. A key that an earlier binding has taken is passed over. */
export function hintsOf(
  bindings: readonly Binding[],
  isTyping: boolean,
): { key: string; row: Row; isUrgent?: boolean }[] {
  const taken = new Set<string>();
  return bindings.flatMap(({ keys = [], label, disabled, isUrgent }) => {
    const key = keys.find((name) => !taken.has(name) && !(isTyping && name.length === 1));
    for (const name of keys) taken.add(name);
    const text = typeof label === 'function' ? label() : label;
    return key && text && !disabled?.()
      ? { key, isUrgent, row: [space(1), ...rowOf([keyLabel(key), 'key'], [` ${text} `, 'muted'])] }
      : [];
  });
}

/** As many of the keys that work now as fit. Tab, help and quit are never the ones left out. */
export function keysRow(bindings: readonly Binding[], isTyping: boolean, width: number): Row {
  const hints = hintsOf(bindings, isTyping).sort((a, b) => Number(b.isUrgent ?? 0) - Number(a.isUrgent ?? 0));
  let room = width - widthOf(hints.flatMap(({ key, row }) => (ALWAYS_SHOWN.includes(key) ? row : [])));
  return hints.flatMap(({ key, row }) => {
    if (ALWAYS_SHOWN.includes(key)) return row;
    room -= widthOf(row);
    return room >= 0 ? row : [];
  });
}

export function statusRows({ message, job }: StatusBar, width: number): Row[] {
  const waiting = job?.isSlow ? `${[job.label, job.step].filter(Boolean).join(': ')}…` : '';
  const text = message?.text.slice(0, 2000) ?? waiting;
  return text ? indented(wrap([[text, message?.role ?? 'warning']], width - 2).slice(0, MAX_MESSAGE_ROWS)) : [];
}
