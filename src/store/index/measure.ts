import { estimateTokens, loadTokenizer } from '../../base/text/tokens';
import type { SessionRef } from '../home/layout';
import type { DigestFold } from './digest';
import { ContextMeter } from './gauge';
import { neighbourOverhead } from './neighbours';

/** A meter that counts exactly. */
export async function exactMeter(ref: SessionRef, { context, digest }: DigestFold): Promise<ContextMeter> {
  if (!context.tools && context.items.length > 0)
    context.typical = neighbourOverhead(ref, digest.facts) ?? context.typical;
  return new ContextMeter(context, await loadTokenizer());
}

/** A figure that the log holds whole needs no tokenizer. */
export const recordedMeter = ({ context }: DigestFold): ContextMeter | undefined =>
  ContextMeter.isRecorded(context) ? new ContextMeter(context, estimateTokens) : undefined;
