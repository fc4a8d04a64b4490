import { formatLineCounts, plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { displayPath } from '../../events/paths';
import { readChanges } from '../../rewind/changes';
import { resolveSession } from '../../store/catalog/resolve';
import type { Log } from '../../store/home/log';
import {
  activityByTurn,
  CHANGE_MARKS,
  changedFiles,
  commandsOf,
  outcomeOf,
  turnNumbered,
  turnsOf,
  UNSEEN_CHANGES,
} from '../../store/index/chronicle';
import type { Change, FinishedCall } from '../../store/index/fold';
import { type SessionIndex, withIndex } from '../../store/index/session-index';
import type { Invocation } from '../invocation';
import { print, printJson, table, warn, writePatch } from '../output';

const LISTED_TURNS = 8;

const turnList = (turns: number[]) =>
  `${turns.length === 1 ? 'turn' : 'turns'} ${turns.length > LISTED_TURNS ? '… ' : ''}${turns.slice(-LISTED_TURNS).join(', ')}`;

const remarkOf = (doubt: string | undefined) => (doubt ? [`(perhaps another's: ${oneLine(doubt)})`] : []);

interface Flags {
  byTurn?: boolean;
  diff?: boolean;
  turn?: string;
}

const cellsOf = (cwd: string, { kind, path, added, removed }: Pick<Change, 'kind' | 'path' | 'added' | 'removed'>) => [
  CHANGE_MARKS[kind],
  oneLine(displayPath(cwd, path), 4096),
  formatLineCounts(added, removed),
];

async function jsonOf(index: SessionIndex, log: Log, changes: Change[], commands: FinishedCall[], withDiffs: boolean) {
  const readDiff = withDiffs ? (await import('../../rewind/change-content')).diffReader(index, log) : undefined;
  const { netDiffs, unifiedDiff } = withDiffs ? await import('../../rewind/net/net-diff') : {};
  const net = netDiffs?.(index, log, changes);
  return {
    files: changedFiles(changes).map((file) => ({
      path: file.path,
      kind: file.kind,
      added: file.added,
      removed: file.removed,
      turns: turnsOf(file),
      doubt: file.doubt,
      diff: net && unifiedDiff?.(net.next().value, index.timeline.root),
      diffs: readDiff && file.changes.map((change) => ({ turn: change.turn, diff: readDiff(change).join('\n') })),
    })),
    commands: commands.map(({ turn, command, description, ok, exitCode }) => ({
      turn,
      command,
      description,
      ok,
      exitCode: exitCode ?? null,
    })),
  };
}

async function printDiffs(index: SessionIndex, log: Log, changes: Change[]): Promise<void> {
  const { netDiffs, unifiedDiff } = await import('../../rewind/net/net-diff');
  for (const diff of netDiffs(index, log, changes)) await writePatch(unifiedDiff(diff, index.timeline.root));
}

export async function chronicle({ environment, args, flags }: Invocation<Flags>): Promise<void> {
  const ref = await resolveSession(environment, args[0] as string);
  await withIndex(environment, ref, async (index, log) => {
    const { cwd } = index.timeline;
    const only = flags.turn === undefined ? undefined : turnNumbered(index.list('turns'), flags.turn).number;
    const isWanted = ({ turn }: { turn: number }) => (only ?? turn) === turn;
    const changes = [...(await readChanges(index, log))].filter(isWanted);
    if (flags.json)
      return printJson(await jsonOf(index, log, changes, commandsOf(index).filter(isWanted), Boolean(flags.diff)));
    const files = changedFiles(changes);
    for (const { turn, prompt, changes: own, commands } of flags.byTurn
      ? activityByTurn(index, changes).filter(isWanted)
      : []) {
      const lines = [
        `Turn ${turn}: ${prompt?.excerpt ?? ''}`,
        ...own.map((change) => `  ${[...cellsOf(cwd, change), ...remarkOf(change.doubt)].join('  ')}`),
        ...commands.map((command) => `  $ ${command.command}  (${outcomeOf(command)})`),
      ];
      await print(`${lines.map((line) => (flags.diff ? `# ${line}` : line)).join('\n')}\n`);
      if (flags.diff) await printDiffs(index, log, own);
    }
    if (!flags.byTurn && flags.diff) await printDiffs(index, log, changes);
    else if (!flags.byTurn && files.length > 0) {
      const rows = files.map((file) => [
        ...cellsOf(cwd, file),
        [turnList(turnsOf(file)), ...remarkOf(file.doubt)].join('  '),
      ]);
      await print(`${table(rows, [2])}\n`);
    }
    await (flags.diff ? warn : print)(
      `${plural(files.length, 'file')} changed.${index.facts.commands > 0 ? ` ${UNSEEN_CHANGES}` : ''}`,
    );
  });
}
