import { UserError } from '../../../base/errors';
import { type Fields, fieldsOf, listOf, optionalText, textOf } from '../../../base/fields';
import type { Link } from '../../../live/link';
import type { Pending } from '../../../live/protocol';
import { type Answer, agrees, type Question } from '../../engine';
import { fieldsIn, fillForm, plainField } from '../../form';
import { questionOf } from '../copilot/permission';

/** Copilot's request in the shape that it has over ACP. */
function callOf({ kind, toolCallId: _, intention, ...request }: Fields): Parameters<typeof questionOf>[0] {
  const call = { toolCallId: '', title: optionalText(intention) };
  const at = (file: unknown) => (file ? [{ path: textOf(file) }] : []);
  if (request.fullCommandText) return { ...call, kind: 'execute', rawInput: { command: request.fullCommandText } };
  if (kind === 'write') return { ...call, kind: 'edit', locations: at(request.fileName), rawInput: request };
  if (kind === 'read') return { ...call, kind: 'read', locations: at(request.path), rawInput: request };
  return { ...call, title: call.title ?? `Use ${textOf(request.toolName) || textOf(kind)}`, rawInput: request };
}

function permissionQuestion({ permissionRequest, promptRequest }: Fields, cwd: string): Question {
  const [request, prompt] = [fieldsOf(permissionRequest ?? promptRequest), fieldsOf(promptRequest)];
  // An answer from here is for one call. Only Copilot's own dialog widens what it allows.
  const { covers: _, ...question } = questionOf(callOf(request), cwd, []).question;
  const remarks = [
    question.detail,
    prompt.kind === 'path' && `It reaches outside the session's folders: ${listOf(prompt.paths).join(', ')}`,
    request.requestSandboxBypass && `It asks to leave the sandbox. ${textOf(request.requestSandboxBypassReason)}`,
    prompt.warning ?? request.warning,
  ];
  const needsPerson = Boolean(request.managedApprovalRequired || request.requestSandboxBypass);
  return { ...question, detail: optionalText(remarks.filter(textOf).join('\n')), needsPerson };
}

function questionIn({ kind, data }: Pending, cwd: string): Question {
  if (kind === 'permission') return permissionQuestion(data, cwd);
  const joined = (...texts: unknown[]) => texts.filter(textOf).join('\n\n');
  if (kind === 'exit_plan_mode')
    return { kind: 'plan', title: 'Go ahead with this plan', detail: joined(data.summary, data.planContent) };
  const source = optionalText(data.elicitationSource);
  const fields =
    kind === 'user_input'
      ? [plainField(listOf(data.choices).map(textOf), data.allowFreeform === false)]
      : fieldsIn(data.requestedSchema, source !== undefined);
  const detail = joined(data.message ?? data.question, data.url);
  return { kind: 'ask', title: `${source ?? 'The agent'} asks`, detail, fields };
}

/** What a connected Copilot asks, with the id that an answer has to name. */
export const liveQuestion = (pending: Pending, cwd: string): Question => ({
  ...questionIn(pending, cwd),
  id: pending.id,
});

function responseTo(kind: Pending['kind'], { fields = [] }: Question, answer: Answer): Fields {
  const text = typeof answer === 'object' ? answer.text : undefined;
  if (kind === 'exit_plan_mode')
    return agrees(answer) ? { approved: true, selectedAction: 'interactive' } : { approved: false, feedback: text };
  if (answer === 'no') return kind === 'elicitation' ? { action: 'decline' } : { answer: '', wasFreeform: true };
  const content = fillForm(fields, text ?? 'yes');
  if (kind === 'elicitation') return { action: 'accept', content };
  return { ...content, wasFreeform: !fields[0]?.choices.some(({ value }) => value === content.answer) };
}

/** Answers this question and no other. It rejects if someone else was first. */
export async function answerLive(link: Link, question: Question, answer: Answer): Promise<void> {
  const { id, kind } = link.pending.find((open) => open.id === question.id) ?? {};
  const reason = typeof answer === 'object' ? answer.text : undefined;
  const wasTaken =
    id &&
    kind &&
    (kind === 'permission'
      ? await link.request('permit', { id, isAllowed: agrees(answer), reason })
      : await link.request('reply', { id, response: responseTo(kind, question, answer) }));
  if (!wasTaken) throw new UserError('That question is no longer open, so this answer was not used.');
}
