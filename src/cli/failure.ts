import { explain, isExpected } from '../base/errors';
import { inert } from '../base/text/inert';

export function reportFailure(error: unknown): void {
  const text = isExpected(error) || !(error instanceof Error) ? explain(error) : error.stack;
  process.stderr.write(`ctxdeck: ${inert(text ?? '')}\n`);
  process.exitCode = 1;
}
