import { asPrompt } from '../../../agent/engine';
import { UserError } from '../../../base/errors';
import type { StatusBar } from '../../status-bar';
import type { Prompting } from './prompting';

export interface Needs {
  status: StatusBar;
  prompting: Prompting;
}

async function ownRunner({ prompting }: Needs) {
  const runner = await prompting.runner();
  if (runner.live) throw new UserError('A connected Copilot changes its mode only in its own terminal. o goes there.');
  return runner;
}

export async function plan(needs: Needs, prompt: string): Promise<void> {
  const runner = await ownRunner(needs);
  await runner.setPlanMode(prompt !== '' || !runner.state.isPlanMode);
  needs.status.say(
    runner.state.isPlanMode ? 'Plan mode is on: only plan.md can change. /plan ends it.' : 'Plan mode is off.',
  );
  void runner.submit(asPrompt(prompt));
}

export async function allowAll(needs: Needs, given: string): Promise<void> {
  const runner = await ownRunner(needs);
  const isOn = () => runner.state.allowsAll || runner.state.isAutopilot;
  if (!/^(?:on|off|show|)$/.test(given)) throw new UserError('/allow-all takes on, off or show.');
  if (given !== 'show') runner.setAllowAll(given ? given === 'on' : !isOn());
  if (isOn()) needs.status.say('Edits and commands run unasked in this session. /allow-all off ends that.', 'warning');
  else needs.status.say('Edits and commands ask first.');
}

/** Copilot's other name for `/allow-all`. */
export function permissions(needs: Needs, given: string): Promise<void> {
  const word = new Map(Object.entries({ default: 'off', 'allow-all': 'on', show: 'show' })).get(given || 'show');
  if (!word) throw new UserError('/permissions takes default, allow-all or show.');
  return allowAll(needs, word);
}

export async function autopilot(needs: Needs, given: string): Promise<void> {
  const runner = await ownRunner(needs);
  if (runner.state.engine !== 'copilot') throw new UserError('Autopilot is a mode of the Copilot engine.');
  await runner.setAutopilot(given ? given !== 'off' : !runner.state.isAutopilot);
  if (!runner.state.isAutopilot) return needs.status.say('Autopilot is off.');
  needs.status.say('Autopilot is on: Copilot goes on until it is done, and all is allowed.', 'warning');
  // Copilot's own `/autopilot OBJECTIVE` fails over ACP.
  if (given !== 'on') void runner.submit(asPrompt(given));
}
