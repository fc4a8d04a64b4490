import { fieldsOf, listOf, textOf } from '../../base/fields';
import { oneLine } from '../../base/text/inert';
import {
  commandOf,
  descriptionOf,
  fileOperationOf,
  filesNamedBy,
  hasFailed,
  isLookup,
  subjectOf,
} from '../../events/calls';
import { displayPath } from '../../events/paths';
import { asksUser, spokenIn } from '../../events/speech';
import { CUT_MARK, clip } from '../clip';
import type { PastCall } from '../history';
import { checks, onlyLooks } from './attempts';
import type { Fact, Pen } from './fact';
import { asCode, gistOf, plainProse, tidy, withoutJson } from './prose';

/** A longer command is a script or a text, which its description stands for. */
const WHOLE_COMMAND = 700;
const LEADING_CD = /^\s*(?:cd|set-location|pushd)\s+(?:\/d\s+|-path\s+)?("[^"]*"|'[^']*'|[^\s;&]+)\s*(?:&&|;|\n)\s*/i;
const MOVES = /(?:^|[\s;&(])(?:cd|set-location|pushd)\s/i;

/** The command as it would be typed in the session's folder now. */
function commandFrom({ call, cwd }: PastCall, pen: Pen): string {
  const given = (commandOf(call) ?? '').trim().replace(/^(?:#.*\n\s*)+/, '');
  const [cd = '', target = ''] = LEADING_CD.exec(given) ?? [];
  const isHere = /^["']?\.["']?$/.test(pen.relative(target)) && (cwd === pen.cwd || !target.includes('.'));
  const command = isHere ? given.slice(cd.length) : cd || cwd === pen.cwd ? given : `cd ${cwd} && ${given}`;
  // After another `cd`, a relative path would mean another file.
  if (!MOVES.test(command)) return pen.relative(command);
  return command.replace(LEADING_CD, (lead) => (cwd === pen.cwd ? pen.relative(lead) : lead));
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

function commandLine(past: PastCall, tokens: number, pen: Pen): string {
  const command = commandFrom(past, pen);
  const isVerdict = !onlyLooks(command);
  const ran = past.call.name === 'local_shell' ? 'The user ran' : 'Ran';
  if (command.length <= WHOLE_COMMAND || (checks(command) && command.length <= 2 * WHOLE_COMMAND))
    return withOutput(`${ran} ${asCode(tidy(command))}`, past, tokens, pen, isVerdict);
  const start = clip(tidy(command).replace(/`{3,}|~{3,}/g, ''), 30 + 2 * tokens, pen.count);
  const [code, mark] = start.endsWith(CUT_MARK)
    ? [start.slice(0, -CUT_MARK.length).trim(), ` ${CUT_MARK}`]
    : [start, ''];
  const purpose = descriptionOf(past.call);
  return withOutput(
    `${ran}${purpose && ` "${purpose}":`} ${code && asCode(code)}${mark}`,
    past,
    tokens,
    pen,
    isVerdict,
  );
}

function fileLine(past: PastCall, files: string[], pen: Pen): string {
  const operation = fileOperationOf(past.call);
  const range = listOf(fieldsOf(past.call.args).view_range).join('-').replace('--1', '-end');
  const verb = operation === 'view' ? 'Read' : operation === 'create' ? 'Created' : 'Edited';
  const named = files.map((file) => displayPath(pen.cwd, file)).join(', ');
  return withOutput(`${verb} ${named}${range && `, lines ${range}`}`, past, 0, pen);
}

/** A task in the background only says that it has begun. Its report is read later. */
function agentLine(past: PastCall, tokens: number, pen: Pen): string {
  const { call, output } = past;
  const { name, agent_id: id, agent_type: type, description, prompt, message, mode } = fieldsOf(call.args);
  const quote = (text: string, share: number) => clip(plainProse(pen.relative(text)), share * tokens + 15, pen.count);
  const agent = `${textOf(type) || 'the'} agent ${textOf(id ?? name)}`.trim();
  if (call.name === 'read_agent') return `Report of ${agent}: ${quote(output.replace(/^Agent .*agent_id.*\n/, ''), 1)}`;
  const brief = `Asked ${agent} (${textOf(description) || 'again'}): ${quote(textOf(prompt ?? message), 0.8)}`;
  if (!past.result || hasFailed(past.result)) return withOutput(brief, past, 0, pen);
  return `${brief}\n${mode === 'background' ? `→ ${oneLine(output).split('. ')[0]}` : `Its report: ${quote(output, 1)}`}`;
}

export const AGENT_TOOLS = ['task', 'read_agent', 'write_agent'];

function lineOf(past: PastCall, tokens: number, pen: Pen): string {
  const { call } = past;
  if (commandOf(call)) return commandLine(past, tokens, pen);
  const files = filesNamedBy(call, past.cwd);
  if (files.length > 0) return fileLine(past, files, pen);
  if (AGENT_TOOLS.includes(call.name)) return agentLine(past, tokens, pen);
  if (asksUser(call)) {
    const question = plainProse(pen.relative(spokenIn({ ...call, args: { ...fieldsOf(call.args), choices: [] } })));
    const answer = past.result ? clip(tidy(past.output), 100 + tokens, pen.count) : 'No answer yet.';
    return `You asked: ${clip(question, 30 + tokens, pen.count)}\n${answer}`;
  }
  if (isLookup(call)) return withOutput(`Searched for ${asCode(subjectOf(call, pen.cwd))}`, past, 1.5 * tokens, pen);
  const { description: _, ...args } = fieldsOf(call.args);
  const given = tidy(pen.relative(typeof call.args === 'string' ? call.args : withoutJson(args))).replace(/\s+/g, ' ');
  return withOutput(`Called ${call.name}${given && `, ${clip(given, 40 + 2 * tokens, pen.count)}`}`, past, tokens, pen);
}

/** One call in words, with its outcome. */
export const callFact = (past: PastCall, pen: Pen): Fact => ({
  at: past.at,
  turn: past.turn,
  text: () => `${subjectOf(past.call, past.cwd)}\n${past.result?.files ? '' : past.output.slice(0, 4000)}`,
  line: (tokens) => lineOf(past, tokens, pen),
});
