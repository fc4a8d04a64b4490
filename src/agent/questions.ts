import type { Answer, Question } from './engine';

/** The questions that wait for the user, who sees one at a time. */
export class Questions {
  #open: { question: Question; resolve(answer: Answer): void }[] = [];

  constructor(private readonly onChange: (current: Question | undefined) => void) {}

  ask(question: Question, signal: AbortSignal): Promise<Answer> {
    if (signal.aborted) return Promise.resolve('no');
    return new Promise((resolve) => {
      if (this.#open.push({ question, resolve }) === 1) this.onChange(question);
    });
  }

  /** With `question`, it counts only if that is still the one that is asked. */
  answer(answer: Answer, question = this.#open[0]?.question): void {
    if (question !== this.#open[0]?.question) return;
    this.#open.shift()?.resolve(answer);
    this.onChange(this.#open[0]?.question);
  }

  refuseAll(): void {
    for (const { resolve } of this.#open.splice(0)) resolve('no');
    this.onChange(undefined);
  }
}
