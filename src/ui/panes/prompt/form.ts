import type { Question } from '../../../agent/engine';
import { type FormField, valueFor } from '../../../agent/form';
import { UserError } from '../../../base/errors';
import { visible, visibleLine } from '../../../base/text/inert';
import { bodyOf, plain } from '../../dialogs/dialog';
import type { Dialogs } from '../../dialogs/dialogs';
import { Editor } from '../../text/editor';

/** The choices that a digit picks. A form with several fields has none. */
export const offeredBy = ({ fields = [] }: Question): FormField['choices'] =>
  fields.length === 1 ? (fields[0]?.choices ?? []) : [];

/** What the question's dialog says of its fields. */
export function describeFields(question: Question): string {
  const titles = (question.fields ?? []).map(({ title }) => title).filter(Boolean);
  const choices = offeredBy(question).map(({ label }, at) => `${at + 1}  ${visibleLine(label)}`);
  return [...titles.map(visible), ...choices].join('\n');
}

function askField(dialogs: Dialogs, { detail = '' }: Question, field: FormField): Promise<string | undefined> {
  const input = new Editor();
  const choices = field.choices.map(({ label }) => `- ${label}`);
  const hint = field.type === 'array' ? 'your answers, with commas between' : 'your answer';
  return dialogs.ask((answer) => ({
    title: visibleLine(field.title || 'Your answer'),
    input,
    placeholder: field.isRequired ? hint : `${hint}, or nothing`,
    body: bodyOf(plain(visible([detail, ...choices].join('\n')))),
    isSmall: true,
    bindings: [
      {
        keys: ['enter'],
        label: 'answer',
        run() {
          const text = input.text.trim();
          if (text) valueFor(field, text);
          else if (field.isRequired) throw new UserError('Type an answer, or go back with Esc.');
          answer(text);
        },
      },
    ],
  }));
}

/** Asks for each field in turn, and gives the text that `fillForm` reads. Undefined if the user goes back. */
export async function askForm(dialogs: Dialogs, question: Question): Promise<string | undefined> {
  const given: [name: string, text: string][] = [];
  for (const field of question.fields ?? []) {
    const text = await askField(dialogs, question, field);
    if (text === undefined) return undefined;
    given.push([field.name, text]);
  }
  return given.length > 1 ? JSON.stringify(Object.fromEntries(given)) : given[0]?.[1];
}
