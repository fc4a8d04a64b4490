import { z } from 'zod';
import { plainField } from '../form';
import { defineTool } from './tool';

export const askUser = defineTool(
  'Ask the user a question and wait for the answer. Only for a decision that is theirs.',
  { question: z.string().min(1), choices: z.array(z.string().min(1)).default([]).describe('Answers to offer.') },
  ({ question, choices }) => ({
    question: { kind: 'ask', title: 'The agent asks', detail: question, fields: [plainField(choices)] },
    // An answer is the result, so this runs only without one.
    run: () => ({ ok: false, text: 'The user gave no answer. Go on by your own judgement, and say what you assumed.' }),
  }),
);
