import type { ContextFold } from '../session/context';
import { ContextMeter, type ContextUse } from '../session/gauge';
import { estimateTokens, loadTokenizer } from '../text/tokens';
import type { Log } from './log';

/** The gauge of a context, loading the tokenizer only if there is something to count. */
export async function measureContext(context: ContextFold, log: Log): Promise<ContextUse> {
  const count = ContextMeter.isRecorded(context) ? estimateTokens : await loadTokenizer();
  return new ContextMeter(context, count).measure(log.entryAt);
}
