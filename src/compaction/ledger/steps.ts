import { fieldsOf, listOf, textOf } from '../../base/fields';
import { inert, oneLine } from '../../base/text/inert';
import {
  commandOf,
  descriptionOf,
  fileOperationOf,
  filesNamedBy,
  hasFailed,
  isLookup,
  subjectOf,
} from '../../events/calls';
import { resolveLogged } from '../../events/paths';
import { asksUser, spokenIn } from '../../events/speech';
import { CUT_MARK, clip, FENCED } from '../clip';
import type { PastCall } from '../history';
import { AGENT_TOOLS, checks, onlyLooks, printsFile } from './attempts';
import { type Fact, type Pen, quoting } from './fact';
import { NAME_TOKENS, PROSE_FILE, READ_LENGTH, rankedNames } from './names';
import { asCode, findingsIn, gistOf, plainProse, tidy, withoutJson } from './prose';

/** A longer command is a script or a text, which its description stands for. */
const WHOLE_COMMAND = 700;
const SCRIPT_TOKENS = 30;
/** From this size on, the call that read or made a file gives the start of its text. */
const CONTENT_TOKENS = 200;
const LONG_OUTPUT = 800;
const MAX_NAMES = 20;
const LEADING_CD = /^\s*(?:cd|set-location|pushd)\s+(?:\/d\s+|-path\s+)?("[^"]*"|'[^']*'|[^\s;&]+)\s*(?:&&|;|\n)\s*/i;
const CODE_LEAD_IN = /^(?:Code|代码)[^\n]{0,80}[:：]\n\[…\]\n?/gm;
const MOVES = /(?:^|[\s;&(])(?:cd|set-location|pushd)\s/i;

/** A command without its leading `cd`, and where it ran if that is not the session's folder now. */
function commandFrom({ call, cwd }: PastCall, pen: Pen): { command: string; place: string } {
  const given = inert(commandOf(call) ?? '')
    .trim()
    .replace(/^(?:#.*\n\s*)+/, '');
  const [cd = '', target = '.'] = LEADING_CD.exec(given) ?? [];
  const named = target.replace(/^["']|["']$/g, '');
  const folder = /^[~$%]/.test(named) ? named : pen.path(resolveLogged(cwd, named));
  const command = given.slice(cd.length);
  // Anywhere else, a relative path would mean another file.
  if (folder !== '.') return { command, place: ` in ${folder}` };
  return { command: MOVES.test(command) ? command : pen.relative(command), place: '' };
}

function outcomeOf({ result }: PastCall): string {
  if (!result) return ' (no result)';
  return result.exitCode ? ` (exit ${result.exitCode})` : result.ok ? '' : ' (failed)';
}

/** The call, how it ended, and as much of its output as `tokens` allow. */
function withOutput(head: string, past: PastCall, tokens: number, pen: Pen, isVerdict = false): string {
  const hasError = past.result !== undefined && hasFailed(past.result);
  const room = hasError ? Math.max(tokens, 50) : tokens;
  const gist = room > 0 ? gistOf(pen.relative(past.output), room, pen.count, isVerdict || hasError) : '';
  return `${head}${outcomeOf(past)}${gist && ` → ${gist}`}`;
}

/** Of a long file or diff that a command printed, its names say more than its first lines. */
function withNames(head: string, past: PastCall, tokens: number, pen: Pen): string {
  const text = past.output.slice(0, READ_LENGTH).replace(/^(?: *\d+[:\t]|[-+<>] ?)/gm, '');
  if (outcomeOf(past) || text.length < LONG_OUTPUT) return '';
  const names = rankedNames('', [{ text, weight: 1 }], pen.spoken).slice(0, Math.min(MAX_NAMES, tokens / NAME_TOKENS));
  if (names.length < 3) return '';
  const named = `with the names ${names.join(', ')}`;
  return tokens < CONTENT_TOKENS
    ? `${head} → text ${named}`
    : `${withOutput(head, past, tokens / 2, pen)}\n(text ${named})`;
}

function commandLine(past: PastCall, tokens: number, pen: Pen): string {
  const { command, place } = commandFrom(past, pen);
  const ran = `${past.call.name === 'local_shell' ? 'The user ran' : 'Ran'}${place}`;
  const told = (head: string) =>
    (printsFile(command) && withNames(head, past, tokens, pen)) ||
    withOutput(head, past, tokens, pen, !onlyLooks(command));
  if (command.length <= (checks(command) ? 2 : 1) * WHOLE_COMMAND) return told(`${ran} ${asCode(command)}`);
  const purpose = descriptionOf(past.call);
  if (purpose && tokens < SCRIPT_TOKENS) return told(`${ran} a long command, "${purpose}"`);
  const start = clip(command.replace(/`{3,}|~{3,}/g, ''), SCRIPT_TOKENS + 2 * tokens, pen.count);
  const code = start.endsWith(CUT_MARK) ? start.slice(0, -CUT_MARK.length).trim() : start;
  return told(`${ran}${purpose && ` "${purpose}":`} ${code && asCode(code)}${code === start ? '' : ` ${CUT_MARK}`}`);
}

/** Code is quoted in whole lines. */
function firstLines(lines: readonly string[], tokens: number, pen: Pen): string {
  let left = tokens;
  const end = lines.findIndex((line) => (left -= line.length > 12 * tokens ? Infinity : pen.count(line) + 1) < 0);
  const shown = end < 0 ? lines : lines.slice(0, end);
  return [shown.length > 0 && asCode(shown.join('\n')), end > 0 && CUT_MARK].filter(Boolean).join(' ');
}

function fileLine(past: PastCall, files: string[], tokens: number, pen: Pen): string {
  const operation = fileOperationOf(past.call);
  const range = listOf(fieldsOf(past.call.args).view_range).join('-').replace('--1', '-end');
  const verb = operation === 'view' ? 'Read' : operation === 'create' ? 'Created' : 'Edited';
  const head = `${verb} ${files.map(pen.path).join(', ')}${range && `, lines ${range}`}`;
  if (!past.result || hasFailed(past.result)) return withOutput(head, past, 0, pen);
  const isWhole = operation === 'view' || operation === 'create';
  if (tokens < (isWhole ? CONTENT_TOKENS : 1)) return head;
  const added = past.edits.flatMap(({ diff }) => diff.flatMap((line) => (line[0] === '+' ? line.slice(1) : [])));
  const text = operation === 'view' ? past.output.replace(/^\d+\. ?/gm, '') : added.join('\n');
  if (files.every((file) => PROSE_FILE.test(file)))
    return quoting(past, `${head}: `, () => plainProse(text), pen).line(tokens) || head;
  const lines = tidy(text.slice(0, 12 * tokens + 1000))
    .split('\n')
    .filter((line) => isWhole || /[\p{L}\p{N}]/u.test(line));
  const code = firstLines(
    lines.map((line) => (isWhole ? line : line.trim())),
    tokens,
    pen,
  );
  return code ? `${head}${isWhole ? ':' : ', adding'} ${code}` : head;
}

/** A task in the background only says that it has begun. Its report is read later. */
function agentLine(past: PastCall, tokens: number, pen: Pen): string {
  const { call, output, result } = past;
  const { name, agent_id: id, agent_type: type, description, prompt, message, mode } = fieldsOf(call.args);
  const quote = (text: string, room: number) => clip(pen.relative(text), Math.max(30, room), pen.count);
  const report = () => {
    const whole = findingsIn(output.replace(/^(?:Agent .*agent_id.*|\[Turn \d+\])$/gm, ''));
    // The code that it quotes can be read again, so that goes first.
    return quote(whole.length > 4 * tokens ? whole.replace(FENCED, CUT_MARK).replace(CODE_LEAD_IN, '') : whole, tokens);
  };
  const agent = [textOf(type), 'agent', textOf(id ?? name)].filter(Boolean).join(' ');
  if (call.name === 'read_agent') return report() && `Report of ${agent}: ${report()}`;
  // A brief holds what the agent knew. A request to explore only asks, and the report answers it.
  const asked = quote(plainProse(textOf(prompt ?? message)), type === 'explore' ? tokens / 6 : tokens);
  const brief = `Asked ${agent} (${textOf(description) || 'again'}): ${asked}`;
  if (!result || hasFailed(result)) return withOutput(`${brief}\n`, past, 0, pen);
  return `${brief}\n${mode === 'background' ? `→ ${oneLine(output).split('. ')[0]}` : `Its report: ${report()}`}`;
}

function lineOf(past: PastCall, tokens: number, pen: Pen): string {
  const { call } = past;
  if (commandOf(call)) return commandLine(past, tokens, pen);
  const files = filesNamedBy(call, past.cwd);
  if (files.length > 0) return fileLine(past, files, tokens, pen);
  if (AGENT_TOOLS.includes(call.name)) return agentLine(past, tokens, pen);
  if (asksUser(call)) {
    const question = plainProse(pen.relative(spokenIn({ ...call, args: { ...fieldsOf(call.args), choices: [] } })));
    const answer = past.result ? clip(tidy(past.output), 100 + tokens, pen.count) : 'No answer yet.';
    return `You asked: ${clip(question, 30 + tokens, pen.count)}\n${answer}`;
  }
  const { description: _, ...args } = fieldsOf(call.args);
  if (isLookup(call))
    return withOutput(
      `Searched for ${subjectOf({ ...call, args: { ...args, pattern: asCode(oneLine(textOf(args.pattern))) } }, pen.cwd)}`,
      past,
      1.5 * tokens,
      pen,
    );
  const given = tidy(pen.relative(typeof call.args === 'string' ? call.args : withoutJson(args))).replace(/\s+/g, ' ');
  // The result of a write to the todo list only counts its rows.
  const room = call.name === 'sql' && !/\bselect\b/i.test(given) ? 0 : tokens;
  return withOutput(`Called ${call.name}${given && `, ${clip(given, 40 + tokens, pen.count)}`}`, past, room, pen);
}

/** One call in words, with its outcome. */
export const callFact = (past: PastCall, pen: Pen): Fact => ({
  at: past.at,
  turn: past.turn,
  text: () => `${subjectOf(past.call, past.cwd)}\n${past.result?.files ? '' : past.output.slice(0, 4000)}`,
  line: (tokens) => lineOf(past, tokens, pen),
});
