import { plural } from '../../base/text/format';
import { ellipsize } from '../../base/text/width';
import { repairSessions } from '../../operations/repair';
import type { RepairOptions } from '../../repair/examine';
import type { Diagnosis, Finding } from '../../repair/findings';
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

const LISTED_FINDINGS = 500;

function section(title: string, findings: readonly Finding[]) {
  const rows = findings
    .slice(0, LISTED_FINDINGS)
    .map(({ file, line, cause, remedy }) => [line ? `${file}:${line}` : file, `${cause} → ${remedy}`] as const);
  const more = findings.length - rows.length;
  return rows.length > 0
    ? [
        plain(title, 'heading'),
        pairs(rows),
        ...(more > 0 ? [plain(`ctxdeck doctor lists ${more} more.`, 'muted')] : []),
      ]
    : [];
}

function findingsDialog(diagnosis: Diagnosis, answer: (options: RepairOptions) => void): Dialog {
  const { name, faults, oversized, remarks, inUseBy } = diagnosis;
  return {
    title: faults.length + oversized.length > 0 ? `Repair "${ellipsize(name, 40)}"?` : `Doctor · ${name}`,
    isSmall: true,
    note: inUseBy ? `process ${inUseBy} has it open` : undefined,
    body: bodyOf(
      ...section('Faults', faults),
      ...section('Large enough to wedge the session', oversized),
      ...section('Harmless', remarks),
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
        label: 'repair, and take the large items out',
        when: () => oversized.length > 0,
        run: () => answer({ removeOversized: true }),
      },
    ],
  };
}

export async function doctor({ viewer, dialogs, status, operator }: Needs): Promise<void> {
  const done = await repairSessions(operator, [viewer.current.ref], { includeUnused: true }, async ([found]) => {
    if (found && found.faults.length + found.oversized.length + found.remarks.length > 0)
      return dialogs.ask<RepairOptions>((answer) => findingsDialog(found, answer));
    status.say('This session is sound.');
    return undefined;
  });
  if (done) operator.reportChange(done.repaired, 'Repaired.');
}
