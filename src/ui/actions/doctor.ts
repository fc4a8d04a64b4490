import { plural } from '../../base/text/format';
import { ellipsize } from '../../base/text/width';
import { forkSession } from '../../operations/fork';
import { repairSessions } from '../../operations/repair';
import type { RepairOptions } from '../../repair/examine';
import type { Diagnosis } from '../../repair/findings';
import { rankedFindings } from '../../repair/ranking';
import type { Dialog } from '../dialogs/dialog';
import { bodyOf, pairs, plain } from '../dialogs/dialog';
import type { Dialogs } from '../dialogs/dialogs';
import type { DashboardOperator } from '../operator';
import type { Viewer } from '../session/viewer';
import type { StatusBar } from '../status-bar';

export interface Needs {
  viewer: Viewer;
  dialogs: Dialogs;
  status: StatusBar;
  operator: DashboardOperator;
}

function findingsDialog(needs: Needs, diagnosis: Diagnosis, answer: (options: RepairOptions) => void): Dialog {
  const { name, faults, oversized, remarks, inUseBy } = diagnosis;
  return {
    title: faults.length + oversized.length > 0 ? `Repair "${ellipsize(name, 40)}"?` : `Doctor · ${name}`,
    isSmall: true,
    note: inUseBy ? `process ${inUseBy} has it open` : undefined,
    body: bodyOf(
      ...rankedFindings(diagnosis).flatMap(({ heading, findings }) => [
        plain(heading, 'heading'),
        pairs(findings.map(({ place, cause, remedy }) => [place, `${cause} → ${remedy}`])),
      ]),
    ),
    bindings: [
      {
        keys: ['enter', 'y'],
        label: `repair ${plural(faults.length, 'fault')}`,
        when: () => faults.length > 0,
        run: () => answer({}),
      },
      {
        keys: ['o'],
        label: 'repair, and trim what makes requests fail',
        when: () => oversized.length > 0,
        run: () => answer({ removeOversized: true }),
      },
      {
        keys: ['f'],
        label: 'light fork',
        when: () => remarks.some(({ kind }) => kind === 'huge-log'),
        run: () => forkLight(needs, ''),
      },
    ],
  };
}

export async function forkLight({ viewer, dialogs, status, operator }: Needs, name: string): Promise<void> {
  const made = await forkSession(operator, viewer.current.ref, { name, isLight: true });
  if (!made) return;
  dialogs.closeAll();
  await viewer.show(made);
  status.say('This is the light fork. The original is unchanged.');
}

export async function doctor(needs: Needs): Promise<void> {
  const { viewer, dialogs, status, operator } = needs;
  const done = await repairSessions(operator, [viewer.current.ref], { includeUnused: true }, async ([found]) => {
    if (found && found.faults.length + found.oversized.length + found.remarks.length > 0)
      return dialogs.ask<RepairOptions>((answer) => findingsDialog(needs, found, answer));
    status.say('This session is sound.');
    return undefined;
  });
  if (!done) return;
  if (done.failures[0]) throw done.failures[0].error;
  if (done.changes.length > 1) operator.changes.push(done.repaired);
  operator.reportChange(done.repaired, done.changes.length > 1 ? 'Repaired, and then trimmed. For each,' : 'Repaired.');
}
