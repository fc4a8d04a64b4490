import type { Answer, Question } from './engine';

/** The questions that wait for the user, who sees one at a time. */
export class Questions {
  #open: { question: Question; resolve(answer: Answer): void }[] = [];

  constructor(private readonly onChange: () => void) {}

  get current(): Question | undefined {
    return this.#open[0]?.question;
  }

  ask(question: Question, signal: AbortSignal): Promise<Answer> {
    if (signal.aborted) return Promise.resolve('no');
    return new Promise((resolve) => {
      if (this.#open.push({ question, resolve }) === 1) this.onChange();
    });
  }

  /** With `question`, it counts only if that is still the one that is asked. */
  answer(answer: Answer, question = this.current): void {
    if (question !== this.current) return;
    this.#open.shift()?.resolve(answer);
    this.onChange();
  }

  refuseAll(): void {
    for (const { resolve } of this.#open.splice(0)) resolve('no');
    this.onChange();
  }
}
