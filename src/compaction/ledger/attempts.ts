/** Which calls are worth telling: not one that was repeated since, nor a failure that was got past. */
import { commandOf, hasFailed } from '../../events/calls';
import { pathKey } from '../../events/paths';
import { asksUser } from '../../events/speech';
import type { FinishedCall } from '../../store/index/fold';
import type { PastCall } from '../history';

const SETTING_UP = /^(?:cd|pushd|set-location|export|set|source|\.|echo|write-host|sleep|start-sleep|#.*)$/i;
const LOOKING =
  /^(?:cat|ls|dir|head|tail|sed|nl|awk|grep|rg|find|wc|which|pwd|tree|stat|file|diff|test|type|ps|get-\w+|select-\w+|test-path|git (?:status|diff|log|show|branch|grep|ls-files|rev-parse))\b/i;
const PRINTING = /^(?:cat|head|tail|sed|nl|type|diff|get-content|git (?:diff|show))\b/i;
const CHECKING =
  /\b(?:build|make|compile|check|lint|\w*test\w*|tsc|jest|mocha|rspec|mypy|ruff|eslint|clippy|vet|mvn|gradlew?|msbuild|invoke-pester)\b/i;
/** A failure that is no build, test, edit or task counts as got past after this many more calls. */
const LIVE_CALLS = 6;

/** What each part of a command line runs: the program and up to two more words, with no flags, pipes or set-up. */
const programsIn = (command: string): string[] =>
  command
    .slice(0, 2000)
    .replace(/<<[\s\S]*/, '')
    .replace(/"[^"]*"?|'[^']*'?/g, '""')
    .split(/&&|\|\||;|\n/)
    .map((part) =>
      (part.split(/\||\d?>/)[0] as string)
        .replace(/^\s*(?:\$\w+\s*=\s*|(?:\w+=\S*|timeout \d+\w?|time|sudo|&)\s+)*/, '')
        .split(/\s+/)
        .filter((word) => word && !word.startsWith('-') && word !== '""')
        .slice(0, 3),
    )
    .flatMap((words) => (words[0] && !SETTING_UP.test(words[0]) ? words.join(' ') : []));

/** Whether a command only looks at files or at the state of things. */
export const onlyLooks = (command: string): boolean => programsIn(command).every((program) => LOOKING.test(program));

/** Whether all that it does is to print files or diffs. */
export const printsFile = (command: string): boolean =>
  command !== '' && programsIn(command).every((program) => PRINTING.test(program));

/** Whether it builds or tests. */
export const checks = (command: string): boolean =>
  programsIn(command).some(
    (program) => !LOOKING.test(program) && !program.startsWith('git ') && CHECKING.test(program),
  );

/** Calls with a key in common ask for the same. */
const sameKeys = ({ name, command, files, isRead, hash }: FinishedCall): string[] =>
  files?.map((file) => `${isRead ? 'read' : 'change'} ${pathKey(file)}`) ?? [`${command ? 'run' : name} ${hash}`];

/** `npm test` gets past a failure of `npm test auth`, and so does `npm test auth --verbose | tail`. */
const isCoveredBy = (settled: ReadonlySet<string>, program: string) =>
  settled.has(program) ||
  settled.has(program.split(' ').slice(0, 2).join(' ')) ||
  settled.has(program.split(' ')[0] as string);

export interface Attempts {
  /** The last of each kind, without the failures that are no longer of use. */
  told: PastCall[];
  /** Those of them that failed, and that nothing has got past. */
  failing: Set<PastCall>;
}

export const AGENT_TOOLS = ['task', 'read_agent', 'write_agent'];
/** These say something new each time, as each edit does. */
const NEVER_REPEATS = ['sql', ...AGENT_TOOLS];
/** No ledger has room for more calls than this, so only the user's answers are looked for further back. */
const MAX_CALLS = 600;
const NO_STEPS = ['task_complete', 'report_intent', 'stop_bash', 'stop_powershell', 'list_bash', 'list_agents'];

export const nameOf = (past: PastCall): string => past.result?.name ?? past.call.name;
export const isQuestion = (past: PastCall): boolean => asksUser({ callId: '', name: nameOf(past), args: {} });

export function attemptsIn(all: readonly PastCall[]): Attempts {
  const calls = all.filter((past) => !NO_STEPS.includes(nameOf(past)));
  const told: PastCall[] = [];
  const failing = new Set<PastCall>();
  const [later, settled] = [new Set<string>(), new Set<string>()];
  for (const [age, past] of calls.slice(-MAX_CALLS).reverse().entries()) {
    const { result } = past;
    if (!result) {
      if (age < LIVE_CALLS) told.push(past);
      continue;
    }
    const keys = sameKeys(result);
    const isEdit = result.files !== undefined && !result.isRead;
    const isNew = !keys.every((key) => later.has(key));
    const command = (isNew && result.command && commandOf(past.call)) || '';
    const programs = programsIn(command).filter((program) => !LOOKING.test(program));
    if (!hasFailed(result)) {
      if (isNew || isEdit || isQuestion(past) || NEVER_REPEATS.includes(result.name)) told.push(past);
    } else if (isNew && !(programs.length > 0 && programs.every((program) => isCoveredBy(settled, program)))) {
      const lasts = command ? checks(command) : isEdit || result.name === 'task';
      if (lasts || age < LIVE_CALLS) told.push(past);
      if (lasts) failing.add(past);
    }
    // A later run has the last word on a program, however it ended.
    if (!hasFailed(result) || failing.has(past)) for (const program of programs) settled.add(program);
    for (const key of keys) later.add(key);
  }
  return { told: [...calls.slice(0, -MAX_CALLS).filter(isQuestion), ...told.reverse()], failing };
}
