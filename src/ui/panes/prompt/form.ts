import type { Question } from '../../../agent/engine';
import { type FormField, valueFor, wantedBy } from '../../../agent/form';
import { UserError } from '../../../base/errors';
import { visible, visibleLine } from '../../../base/text/inert';
import { bodyOf, plain } from '../../dialogs/dialog';
import type { Dialogs } from '../../dialogs/dialogs';
import { Editor } from '../../text/editor';

/** The choices that a digit picks. A question that takes several answers has none. */
export const offeredBy = ({ fields = [] }: Question): FormField['choices'] =>
  fields.length === 1 && fields[0]?.type !== 'array' ? (fields[0]?.choices ?? []) : [];

const numbered = ({ choices }: FormField) => choices.map(({ label }, at) => `${at + 1}  ${visibleLine(label)}`);

/** What the question's dialog says of its fields. */
export const describeFields = ({ fields = [] }: Question): string =>
  fields.flatMap((field) => [...(field.title ? [visible(field.title)] : []), ...numbered(field)]).join('\n');

/** A choice may be given by its number, unless a choice is a number itself. */
function withChoices({ type, choices }: FormField, typed: string): string {
  if (choices.some(({ value, label }) => /^\d+$/.test(value) || /^\d+$/.test(label))) return typed;
  const items = type === 'array' ? typed.split(/[,，]/) : [typed];
  return items.map((item) => (/^\s*\d+\s*$/.test(item) && choices[Number(item) - 1]?.value) || item).join(',');
}

/** What has been typed for each field of an open question, so that going back loses none of it. */
const inputs = new WeakMap<FormField, Editor>();

function askField(dialogs: Dialogs, { detail = '' }: Question, field: FormField): Promise<string | undefined> {
  const input = inputs.get(field) ?? new Editor();
  inputs.set(field, input);
  const ifEmpty = field.preset ? `, or Enter for ${visibleLine(field.preset)}` : field.isRequired ? '' : ', or nothing';
  return dialogs.ask((answer) => ({
    title: visibleLine(field.title || 'Your answer'),
    input,
    placeholder: wantedBy(field) + ifEmpty,
    body: bodyOf(plain([visible(detail), ...numbered(field)].join('\n'))),
    isSmall: true,
    bindings: [
      {
        keys: ['enter'],
        label: 'answer',
        run() {
          const text = withChoices(field, input.text.trim()) || (field.preset ?? '');
          if (text) valueFor(field, text);
          else if (field.isRequired) throw new UserError('Type an answer, or go back with Esc.');
          answer(text);
        },
      },
    ],
  }));
}

/** Asks for each field in turn, and gives the text that `fillForm` reads. Undefined if the user goes back from the first. */
export async function askForm(dialogs: Dialogs, question: Question): Promise<string | undefined> {
  const { fields = [] } = question;
  const given: [name: string, text: string][] = [];
  for (let field = fields[0]; field; field = fields[given.length]) {
    const text = await askField(dialogs, question, field);
    if (text !== undefined) given.push([field.name, text]);
    else if (!given.pop()) return undefined;
  }
  return given.length > 1 && given.some(([, text]) => text) ? JSON.stringify(Object.fromEntries(given)) : given[0]?.[1];
}
