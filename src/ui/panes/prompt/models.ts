import type { Runner } from '../../../agent/runner';
import type { Environment } from '../../../base/environment';
import { formatTokens, plural } from '../../../base/text/format';
import { providerOf } from '../../../model/provider';
import { limitOf } from '../../../store/index/models';
import { DialogList } from '../../dialogs/dialog';
import type { Dialogs } from '../../dialogs/dialogs';
import type { Viewer } from '../../session/viewer';
import type { Shell } from '../../shell';
import type { StatusBar } from '../../status-bar';
import { Editor } from '../../text/editor';
import type { Picker } from '../sessions/picker';
import type { Prompting } from './prompting';

export interface Needs {
  environment: Environment;
  picker: Picker;
  viewer: Viewer;
  dialogs: Dialogs;
  status: StatusBar;
  shell: Shell;
  prompting: Prompting;
}

interface Offer {
  /** Empty for the configured model. */
  name: string;
  remark: string;
}

/** Those that the engine offers, which may take a moment, and meanwhile those of the store's sessions. Any other can be typed. */
async function askForModel(
  { environment, picker, dialogs, shell, prompting }: Needs,
  runner: Runner,
): Promise<string | undefined> {
  const configured = providerOf(environment)?.model;
  const used = await picker.models();
  const input = new Editor();
  let offered: string[] = [];
  let hasChosen = false;
  const list = new DialogList<Offer>([], ({ name, remark }) => {
    const limit = limitOf({ model: name || configured }, prompting.limitSources)?.tokens;
    return {
      left: [
        [name === (runner.state.model ?? '') ? '● ' : '  ', 'ok'],
        [name || configured || 'Copilot’s own choice'],
        [`  ${remark}`, 'muted'],
      ],
      right: [[limit ? formatTokens(limit) : '', 'muted']],
      terms: [input.text.trim()],
    };
  });
  function update(): void {
    const typed = input.text.trim();
    const selected = hasChosen ? list.selected?.name : typed ? undefined : (runner.state.model ?? '');
    const names = [...new Set([runner.state.model ?? [], offered, [...used.keys()]].flat())].filter(
      (name) => name !== configured,
    );
    const all = [
      { name: '', remark: 'as configured' },
      ...names.map((name) => ({ name, remark: used.has(name) ? `in ${plural(used.get(name) ?? 0, 'session')}` : '' })),
    ];
    const nameOf = ({ name }: Offer) => (name || configured || '').toLowerCase();
    const fitting = all.filter((offer) => nameOf(offer).includes(typed.toLowerCase()));
    const exact = fitting.filter((offer) => typed && nameOf(offer) === typed.toLowerCase());
    list.items = [
      ...new Set([...exact, ...fitting]),
      ...(typed && exact.length === 0 ? [{ name: typed, remark: 'as typed' }] : []),
    ];
    list.position.index = Math.max(
      0,
      list.items.findIndex(({ name }) => name === selected),
    );
    shell.requestPaint();
  }
  update();
  const closed = new AbortController();
  void runner.listModels(closed.signal).then((names) => {
    offered = names;
    update();
  });
  return dialogs.ask<string | undefined>((answer) => ({
    title: 'Which model for the next turns?',
    isSmall: true,
    input,
    placeholder: 'part of a name, or a whole one',
    list,
    onInput: () => {
      hasChosen = false;
      update();
    },
    onMove: () => {
      hasChosen = true;
    },
    onClose: () => closed.abort(),
    bindings: [{ keys: ['enter'], label: 'use it', run: () => answer(list.selected?.name) }],
  }));
}

export async function chooseModel(needs: Needs, given: string): Promise<void> {
  const runner = await needs.prompting.runner();
  const name = given || (await askForModel(needs, runner));
  if (name === undefined) return;
  await runner.setModel(name);
  needs.status.say(`The next turn uses ${runner.state.model ?? 'the configured model'}.`);
}
