import { UserError } from '../../base/errors';
import { plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { needsRepair, repairSessions } from '../../operations/repair';
import type { RepairOptions } from '../../repair/examine';
import type { Diagnosis, Finding } from '../../repair/findings';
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

function describe(
  { id, name, faults, oversized, remarks, inUseBy }: Diagnosis,
  { removeOversized }: RepairOptions,
): string {
  const lineOf = ({ file, line, cause, remedy }: Finding, lead: string) =>
    `  ${file}${line ? `:${line}` : ''}  ${oneLine(cause, 500)}\n    ${lead}: ${remedy}`;
  return [
    `${id}  ${name}${inUseBy ? `  (in use by process ${inUseBy})` : ''}`,
    ...faults.map((finding) => lineOf(finding, 'Fix')),
    ...oversized.map((finding) => lineOf(finding, removeOversized ? 'Fix' : 'With --remove-oversized')),
    ...remarks.map((finding) => lineOf(finding, 'Left alone')),
  ].join('\n');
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
  let json = {};
  const done = await repairSessions(commandLineOperator(invocation), refs, options, async (checked, failures) => {
    reportFailures(failures);
    const sessions = checked.filter(({ faults, oversized }) => isOne || faults.length + oversized.length > 0);
    const due = sessions.filter((diagnosis) => needsRepair(diagnosis, options));
    const verdict = `Checked ${plural(checked.length, 'session')}: ${due.length > 0 ? `${due.length} to repair` : 'nothing to repair'}.`;
    const text = [...sessions.map((diagnosis) => describe(diagnosis, options)), verdict].join('\n\n');
    json = { checked: checked.length, sessions };
    if (!flags.fix || due.length === 0) {
      const hint = due.length > 0 ? ` \`ctxdeck doctor ${isOne ? `${due[0]?.id} ` : ''}--fix\` does it.` : '';
      await report(flags, flags.fix ? { ...json, repaired: [] } : json, text + hint);
      return undefined;
    }
    if (isOne && !flags.dryRun) assertSoleWriter(refs[0] as SessionRef);
    return (await confirm(flags, { text, json, question: 'Repair?' })) ? options : undefined;
  });
  if (!done) return;
  const { repaired, failures } = done;
  const undo = ` \`ctxdeck restore ${repaired.length === 1 ? repaired[0] : 'SESSION'}\` takes a repair back.`;
  reportFailures(failures);
  await report(
    flags,
    { ...json, repaired },
    `Repaired ${plural(repaired.length, 'session')}.${repaired.length > 0 ? undo : ''}`,
  );
}
