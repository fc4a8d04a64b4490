import { expect, onTestFinished, vi } from 'vitest';
import { Runners } from '../../src/agent/runners';
import { eventsOf } from '../support/events';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';

/** A prompt that makes the scripted model call these tools, one after another. */
export const calling = (...calls: [string, unknown][]) =>
  calls.map(([name, args]) => `CALL ${name} ${typeof args === 'string' ? args : JSON.stringify(args)}`).join('\n');

export const typesIn = (ref) => eventsOf(ref).map(({ type }) => type);
export const dataOf = (ref, type: string) =>
  eventsOf(ref).flatMap((event) => (event.type === type ? [event.data] : []));
export const until = (condition: () => unknown) => vi.waitUntil(condition, { timeout: 60_000, interval: 10 });

/** A sandbox with a model on loopback, and the runners of a dashboard in it. */
export async function workbench({ respond = undefined, type = 'openai', variables = {}, ...options } = {}) {
  const box = sandbox();
  const model = await startProvider(respond, type, variables);
  Object.assign(box.variables, model.variables);
  const questions = [];
  const answers = [];
  const runners = new Runners(box.environment, {
    ...options,
    onChange(runner) {
      options.onChange?.(runner);
      const { question } = runner.state;
      if (!question || questions.includes(question)) return;
      questions.push(question);
      if (answers.length > 0) runner.answer(answers.shift());
    },
  });
  onTestFinished(() => runners.close());
  const runner = runners.start();
  return {
    box,
    model,
    runners,
    runner,
    questions,
    /** Given to the next questions, in order. A question that finds none stays open. */
    answers,
    /** Runs one turn of calls, and gives their results as the model got them. */
    async results(...calls: [string, unknown][]) {
      expect([await runner.submit(calling(...calls)), runner.state.failure]).toEqual(['done', undefined]);
      return model.requests
        .at(-1)
        .messages.filter(({ role }) => role === 'tool')
        .slice(-calls.length)
        .map(({ text }) => text);
    },
  };
}
