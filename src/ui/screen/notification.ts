import type { Environment } from '../../base/environment';
import type { Settings } from '../../base/settings/settings';
import { oneLine } from '../../base/text/inert';

/** The bell, and a desktop notification in the dialect that this terminal speaks. */
export function alertSequence(raw: string, { variables }: Environment, { bell, notifications }: Settings): string {
  const text = oneLine(raw, 200).replaceAll(';', ',');
  const speaks777 = variables.VTE_VERSION || /^(?:foot|rxvt)/.test(variables.TERM ?? '');
  const sequence = speaks777 ? `\x1b]777;notify;ctxdeck;${text}\x07` : `\x1b]9;ctxdeck: ${text}\x07`;
  const wrapped = variables.TMUX ? `\x1bPtmux;${sequence.replaceAll('\x1b', '\x1b\x1b')}\x1b\\` : sequence;
  return (notifications ? wrapped : '') + (bell ? '\x07' : '');
}
