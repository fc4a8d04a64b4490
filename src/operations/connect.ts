import { formatBytes } from '../base/text/format';
import { recordFile } from '../live/installed';
import { applySetup, type FileChange, planConnect, planDisconnect, type SetupPlan } from '../live/setup';
import type { Operator } from './operator';

const PURPOSES = {
  session: 'Sends prompts, stops turns, compacts, reads the context figures and answers ask_user.',
  permissions: 'Answers permission questions.',
};

const EXPERIMENTAL =
  'Copilot calls extensions experimental, so a later version may stop loading this one. The flag also lets Copilot load other extensions, such as those of a trusted repository.';
const PERMISSIONS =
  'With ctxdeck-permissions, any program of this user could answer Copilot’s permission questions. Copilot will ask about that extension for each folder. A No there leaves the first one working.';

export const verbOf = ({ before, after }: FileChange): string =>
  before === undefined ? 'create' : after === undefined ? 'remove' : 'change';

function describeChange(change: FileChange): string {
  const { file, after, part, entry } = change;
  const size = part && after ? ` (${formatBytes(Buffer.byteLength(after))})` : '';
  const was = entry?.from === undefined ? '' : `, in place of ${JSON.stringify(entry.from)}`;
  const what = part
    ? PURPOSES[part]
    : entry?.to === undefined
      ? `Takes out ${entry?.name}`
      : `Sets ${entry.name} to ${JSON.stringify(entry.to)}${was}`;
  return `${verbOf(change)} ${file}${size}\n  ${what}`;
}

export function describeSetup({ action, home, changes }: SetupPlan): string {
  const list = changes.map(describeChange).join('\n');
  if (action === 'disconnect') return list;
  const record = `${recordFile(home)} notes how to take it all out again, and running extensions keep their sockets beside it.`;
  const asksForPermissions = changes.some(({ part }) => part === 'permissions');
  return [list, record, EXPERIMENTAL, ...(asksForPermissions ? [PERMISSIONS] : [])].join('\n\n');
}

export function describeOutcome({ action, changes }: SetupPlan): string {
  if (changes.length === 0) return action === 'connect' ? 'ctxdeck is connected already.' : 'ctxdeck is not connected.';
  return action === 'connect'
    ? 'Connected. A Copilot that is running joins after /restart, which keeps its conversation.'
    : 'Disconnected. A Copilot that is running can no longer be reached.';
}

/** Adds ctxdeck to Copilot CLI, or takes it out. A plan with no changes needs no review. */
export async function changeConnection(
  { environment: { home }, isDryRun }: Operator,
  wish: 'connect' | 'permissions' | 'disconnect',
  review: (plan: SetupPlan) => Promise<boolean>,
): Promise<SetupPlan | undefined> {
  const plan = wish === 'disconnect' ? planDisconnect(home) : planConnect(home, wish === 'permissions');
  if (plan.changes.length > 0 && !(await review(plan))) return undefined;
  // The record of a connection that was taken out by hand goes too.
  if (plan.changes.length > 0 || (wish === 'disconnect' && !isDryRun)) applySetup(plan);
  return plan;
}
