import type { SetupPlan } from '../../live/setup';
import { changeConnection, describeOutcome, describeSetup, verbOf } from '../../operations/connect';
import type { Invocation } from '../invocation';
import { commandLineOperator } from '../operator';
import { confirm, report } from '../output';

const jsonOf = ({ changes }: SetupPlan) => ({
  changes: changes.map((change) => ({
    path: change.file,
    action: verbOf(change),
    ...(change.entry && { key: change.entry.name, value: change.entry.to ?? null }),
  })),
});

async function change(invocation: Invocation, wish: Parameters<typeof changeConnection>[1]): Promise<void> {
  const { flags } = invocation;
  const question = wish === 'disconnect' ? 'Disconnect?' : 'Connect?';
  const done = await changeConnection(commandLineOperator(invocation), wish, (plan) =>
    confirm(flags, { text: describeSetup(plan), json: jsonOf(plan), question }),
  );
  if (done) await report(flags, jsonOf(done), describeOutcome(done));
}

export const connect = (invocation: Invocation<{ permissions?: boolean }>): Promise<void> =>
  change(invocation, invocation.flags.permissions ? 'permissions' : 'connect');

export const disconnect = (invocation: Invocation): Promise<void> => change(invocation, 'disconnect');
