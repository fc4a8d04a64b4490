import { UserError } from '../../../base/errors';
import { howToConnect } from '../../../live/installed';
import { changeConnection, describeOutcome, describeSetup } from '../../../operations/connect';
import { otherHolderOf } from '../../../store/home/hold';
import { bodyOf, type Dialog, plain, wasShown } from '../../dialogs/dialog';
import type { Dialogs } from '../../dialogs/dialogs';
import type { DashboardOperator } from '../../operator';
import type { StatusBar } from '../../status-bar';
import type { Prompting } from './prompting';

export interface Needs {
  dialogs: Dialogs;
  status: StatusBar;
  operator: DashboardOperator;
  prompting: Prompting;
}

async function change({ dialogs, operator, status, prompting }: Needs, wish: Parameters<typeof changeConnection>[1]) {
  const done = await changeConnection(operator, wish, async (plan) => {
    const agreed = await dialogs.ask<boolean>((answer) => {
      const dialog: Dialog = {
        title: plan.action === 'connect' ? 'Add ctxdeck to Copilot CLI?' : 'Take ctxdeck out of Copilot CLI?',
        body: bodyOf(plain(describeSetup(plan))),
        isSmall: true,
        mustBeRead: true,
        bindings: [
          { keys: ['y'], label: plan.action, when: () => wasShown(dialog), run: () => answer(true) },
          { keys: ['n'], label: 'no', run: () => answer(false) },
        ],
      };
      return dialog;
    });
    return agreed === true;
  });
  (await prompting.load()).watch.forgetRemark();
  status.say(done ? describeOutcome(done) : 'Nothing was changed.', done ? 'ok' : 'muted');
}

export function connect(needs: Needs, given: string): Promise<void> {
  if (!/^(?:(?:--)?permissions)?$/.test(given)) throw new UserError('/connect takes the word permissions, or nothing.');
  return change(needs, given ? 'permissions' : 'connect');
}

export const disconnect = (needs: Needs): Promise<void> => change(needs, 'disconnect');

export async function stop({ prompting, status }: Needs): Promise<void> {
  const [runner, { links }] = [await prompting.runner(), await prompting.load()];
  if (runner.live) return status.say(await runner.live.link.stop());
  if (runner.state.isRunning) await runner.cancel();
  else if (otherHolderOf(runner.ref) === undefined) throw new UserError('No turn is running in this session.');
  else throw new UserError(`This session is not connected. ${howToConnect(links.of(runner.ref.id), '/')}`);
  status.say('Stopped the turn.');
}
