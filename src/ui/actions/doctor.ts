import { plural } from '../../base/text/format';
import { diagnose, type Finding, repair } from '../../repair/doctor';
import type { App } from '../app';
import { awaitAnswer } from '../dialogs/ask';
import { bodyOf, pairs, plain } from '../dialogs/dialog';
import { changing, recordChange } from './changing';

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

export async function doctor(app: App): Promise<void> {
  const { ref, name } = app.current;
  const { faults, oversized, remarks, inUseBy } = await app.runJob('Checking', ({ signal }) =>
    diagnose(app.environment, ref, signal),
  );
  if (faults.length + oversized.length + remarks.length === 0) return app.say('This session is sound.');
  const removeOversized = await awaitAnswer<boolean>(app, (answer) => ({
    title: `Doctor · ${name}`,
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
        run: () => answer(false),
      },
      {
        keys: ['o'],
        label: 'repair, and take the large items out',
        when: () => oversized.length > 0,
        run: () => answer(true),
      },
    ],
  }));
  if (removeOversized === undefined) return;
  const { entry } = await changing(app, [ref], () =>
    app.runJob('Repairing', () => repair(app.environment, ref, { removeOversized }), { stopsItself: true }),
  );
  recordChange(app, entry ? [ref.id] : [], entry ? 'Repaired.' : 'There was nothing to change.');
}
