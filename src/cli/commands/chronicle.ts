import { formatLineCounts, plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { displayPath } from '../../events/paths';
import { diffReader, readShellChanges } from '../../rewind/changes';
import { resolveSession } from '../../store/catalog/resolve';
import { digestLog, withLog } from '../../store/home/log';
import {
  activityByTurn,
  CHANGE_MARKS,
  Chronicle,
  doubtOn,
  outcomeOf,
  turnsOf,
  UNSEEN_CHANGES,
} from '../../store/index/chronicle';
import type { Change } from '../../store/index/digest';
import { print, printJson, table } from '../output';
import type { Invocation } from '../subcommands';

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
  await withLog(ref.log, async (log) => {
    const { digest } = digestLog(log);
    const changes = [...digest.changes, ...readShellChanges(ref, log, digest)];
    const readDiff = diffReader(ref, log);
    const { files } = new Chronicle(changes);
    const cells = ({ kind, path, added, removed }: Pick<Change, 'kind' | 'path' | 'added' | 'removed'>) => [
      CHANGE_MARKS[kind],
      oneLine(displayPath(digest.facts.cwd ?? '', path), 4096),
      formatLineCounts(added, removed),
    ];
    if (flags.json) {
      return printJson({
        files: files.map((file) => {
          const diffs = flags.diff
            ? file.changes.map((change) => ({ turn: change.turn, diff: readDiff(change).join('\n') }))
            : undefined;
          return {
            path: file.path,
            kind: file.kind,
            added: file.added,
            removed: file.removed,
            turns: turnsOf(file),
            doubt: doubtOn(file),
            diffs,
          };
        }),
        commands: digest.commands.map(({ turn, excerpt, ok, exitCode }) => ({
          turn,
          command: excerpt,
          ok,
          exitCode: exitCode ?? null,
        })),
      });
    }
    if (flags.byTurn || flags.diff) {
      for (const { turn, changes: changed, commands } of activityByTurn(changes, digest.commands)) {
        const lines = [
          `Turn ${turn}: ${digest.turns[turn - 1]?.excerpt ?? ''}`,
          ...changed.flatMap((change) => [
            `  ${[...cells(change), ...remarkOf(change.doubt)].join('  ')}`,
            ...(flags.diff ? readDiff(change).map((line) => `    ${line}`) : []),
          ]),
          ...commands.map((command) => `  $ ${command.excerpt}  (${outcomeOf(command)})`),
        ];
        await print(`${lines.join('\n')}\n`);
      }
    } else if (files.length > 0)
      await print(
        `${table(
          files.map((file) => [...cells(file), [turnList(turnsOf(file)), ...remarkOf(doubtOn(file))].join('  ')]),
          [2],
        )}\n`,
      );
    await print(`${plural(files.length, 'file')} changed.${digest.commands.length > 0 ? ` ${UNSEEN_CHANGES}` : ''}`);
  });
}
