import { UserError } from '../../base/errors';
import { plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { connectionProblems } from '../../live/setup';
import { needsRepair, repairSessions } from '../../operations/repair';
import type { RepairOptions } from '../../repair/examine';
import type { Diagnosis } from '../../repair/findings';
import { rankedFindings, worstFirst } from '../../repair/ranking';
import { resolveSession } from '../../store/catalog/resolve';
import { assertSoleWriter } from '../../store/home/hold';
import { listSessions, locateSession, type SessionRef, sessionRef } from '../../store/home/layout';
import { entriesOf, isInterrupted, journalledIds } from '../../store/journal/entries';
import type { Invocation } from '../invocation';
import { commandLineOperator, reportFailures } from '../operator';
import { confirm, report } from '../output';

/** Sessions that a crash left in the trash, half deleted or half restored. */
const halfDeleted = (home: string): SessionRef[] =>
  journalledIds(home)
    .filter((id) => !locateSession(home, id) && entriesOf(home, id).some(isInterrupted))
    .map((id) => sessionRef(home, id));

function describe(diagnosis: Diagnosis, { removeOversized }: RepairOptions): string {
  const { id, name, inUseBy } = diagnosis;
  const leads = {
    faults: 'Fix',
    oversized: removeOversized ? 'Fix' : 'With --remove-oversized',
    remarks: 'Left alone',
  };
  const lines = rankedFindings(diagnosis).flatMap(({ heading, findings }) => [
    `  ${heading}:`,
    ...findings.map(
      ({ list, place, cause, remedy }) => `    ${place}  ${oneLine(cause, 500)}\n      ${leads[list]}: ${remedy}`,
    ),
  ]);
  return [`${id}  ${name}${inUseBy ? `  (in use by process ${inUseBy})` : ''}`, ...lines].join('\n');
}

const isWorthListing = ({ faults, oversized, remarks }: Diagnosis) =>
  faults.length + oversized.length > 0 || remarks.some(({ kind }) => kind === 'huge-log');

function verdictOn(checked: readonly Diagnosis[], due: number, { removeOversized }: RepairOptions): string {
  const wedged = removeOversized ? 0 : checked.filter(({ oversized }) => oversized.length > 0).length;
  const found = [due > 0 && `${due} to repair`, wedged > 0 && `${wedged} for --fix --remove-oversized`];
  return `Checked ${plural(checked.length, 'session')}: ${found.filter(Boolean).join(', and ') || 'nothing to repair'}.`;
}

export async function doctor(invocation: Invocation<{ fix?: boolean; removeOversized?: boolean }>): Promise<void> {
  const { environment, args, flags } = invocation;
  if (flags.removeOversized && !flags.fix) throw new UserError('--remove-oversized goes with --fix.');
  const { home } = environment;
  const [given] = args;
  const isOne = given !== undefined;
  const refs = isOne
    ? [halfDeleted(home).find(({ id }) => id === given) ?? (await resolveSession(environment, given))]
    : [...listSessions(home), ...halfDeleted(home)];
  const options = { removeOversized: flags.removeOversized, includeUnused: isOne };
  const connection = isOne ? [] : connectionProblems(home);
  let json = {};
  const done = await repairSessions(commandLineOperator(invocation), refs, options, async (checked, failures) => {
    reportFailures(failures);
    const sessions = checked.filter((diagnosis) => isOne || isWorthListing(diagnosis));
    const due = sessions.filter((diagnosis) => needsRepair(diagnosis, options));
    const verdict = verdictOn(checked, due.length, options);
    const text = [
      ...worstFirst(sessions).map((diagnosis) => describe(diagnosis, options)),
      ...connection,
      verdict,
    ].join('\n\n');
    json = { checked: checked.length, sessions, connection };
    if (!flags.fix || due.length === 0) {
      const hint = due.length > 0 ? ` \`ctxdeck doctor ${isOne ? `${due[0]?.id} ` : ''}--fix\` does it.` : '';
      await report(flags, flags.fix ? { ...json, repaired: [] } : json, text + hint);
      return undefined;
    }
    if (isOne && !flags.dryRun) assertSoleWriter(refs[0] as SessionRef);
    return (await confirm(flags, { text, json, question: 'Repair?' })) ? options : undefined;
  });
  if (!done) return;
  const { repaired, changes, failures } = done;
  const twice = new Set(changes).size < changes.length ? ' Where items were trimmed too, it takes two.' : '';
  const undo = ` \`ctxdeck restore ${repaired.length === 1 ? repaired[0] : 'SESSION'}\` takes a repair back.${twice}`;
  reportFailures(failures);
  await report(
    flags,
    { ...json, repaired },
    `Repaired ${plural(repaired.length, 'session')}.${repaired.length > 0 ? undo : ''}`,
  );
}
