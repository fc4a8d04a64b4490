import { formatLineCounts, plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { displayPath } from '../../events/paths';
import { loadDiffReader, readChanges } from '../../rewind/changes';
import { resolveSession } from '../../store/catalog/resolve';
import {
  activityByTurn,
  CHANGE_MARKS,
  changedFiles,
  commandsOf,
  outcomeOf,
  turnsOf,
  UNSEEN_CHANGES,
} from '../../store/index/chronicle';
import type { Change } from '../../store/index/fold';
import { withIndex } from '../../store/index/session-index';
import type { Invocation } from '../invocation';
import { print, printJson, table } from '../output';

const LISTED_TURNS = 8;

const turnList = (turns: number[]) =>
  `${turns.length === 1 ? 'turn' : 'turns'} ${turns.length > LISTED_TURNS ? '… ' : ''}${turns.slice(-LISTED_TURNS).join(', ')}`;

const remarkOf = (doubt: string | undefined) => (doubt ? [`(perhaps another's: ${oneLine(doubt)})`] : []);

export async function chronicle({
  environment,
  args,
  flags,
}: Invocation<{ byTurn?: boolean; diff?: boolean }>): Promise<void> {
  const ref = await resolveSession(environment, args[0] as string);
  await withIndex(environment, ref, async (index, log) => {
    const changes = [...(await readChanges(index, log))];
    const readDiff = flags.diff ? await loadDiffReader(index, log) : undefined;
    const files = changedFiles(changes);
    const cells = ({ kind, path, added, removed }: Pick<Change, 'kind' | 'path' | 'added' | 'removed'>) => [
      CHANGE_MARKS[kind],
      oneLine(displayPath(index.timeline.cwd, path), 4096),
      formatLineCounts(added, removed),
    ];
    if (flags.json) {
      return printJson({
        files: files.map((file) => {
          const diffs = readDiff
            ? file.changes.map((change) => ({ turn: change.turn, diff: readDiff(change).join('\n') }))
            : undefined;
          return {
            path: file.path,
            kind: file.kind,
            added: file.added,
            removed: file.removed,
            turns: turnsOf(file),
            doubt: file.doubt,
            diffs,
          };
        }),
        commands: commandsOf(index).map(({ turn, command, ok, exitCode }) => ({
          turn,
          command,
          ok,
          exitCode: exitCode ?? null,
        })),
      });
    }
    if (flags.byTurn || flags.diff) {
      for (const { turn, prompt, changes: changed, commands } of activityByTurn(index, changes)) {
        const lines = [
          `Turn ${turn}: ${prompt?.excerpt ?? ''}`,
          ...changed.flatMap((change) => [
            `  ${[...cells(change), ...remarkOf(change.doubt)].join('  ')}`,
            ...(readDiff ? readDiff(change).map((line) => `    ${line}`) : []),
          ]),
          ...commands.map((command) => `  $ ${command.command}  (${outcomeOf(command)})`),
        ];
        await print(`${lines.join('\n')}\n`);
      }
    } else if (files.length > 0)
      await print(
        `${table(
          files.map((file) => [...cells(file), [turnList(turnsOf(file)), ...remarkOf(file.doubt)].join('  ')]),
          [2],
        )}\n`,
      );
    await print(`${plural(files.length, 'file')} changed.${index.facts.commands > 0 ? ` ${UNSEEN_CHANGES}` : ''}`);
  });
}
