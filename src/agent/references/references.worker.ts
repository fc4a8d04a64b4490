import { estimateTokens } from '../../base/text/tokens';
import { serve } from '../../base/threads';
import { costOf, rememberingCounter, surelyFits } from './cost';
import { viewOfDisk } from './disk';
import { gather, type Sending } from './gather';
import type { Price, ReferenceOptions } from './reference';
import { describeTypos } from './typos';

/** How long searches of the disk are reused while the user types. */
const VIEW_MS = 4000;

let view = { disk: viewOfDisk(), since: Date.now() };

const service = {
  async price(prompt: string, options: ReferenceOptions): Promise<Price> {
    if (Date.now() - view.since > VIEW_MS) view = { disk: viewOfDisk(), since: Date.now() };
    const { gathered, ...rest } = await gather(prompt, { ...options, allowOutside: false }, view.disk);
    const count = gathered.some(({ parts }) => parts) ? await rememberingCounter() : estimateTokens;
    return { ...rest, ...costOf(gathered, options, count) };
  },

  async resolve(prompt: string, options: ReferenceOptions, sending: Sending) {
    const disk = viewOfDisk();
    const { gathered, ...rest } = await gather(prompt, options, disk, sending);
    const parts = gathered.flatMap((one) => one.parts ?? []);
    const count = surelyFits(parts, options) ? estimateTokens : await rememberingCounter();
    const price: Price = { ...rest, ...costOf(gathered, options, count) };
    if (price.refusal || price.secrets.length > 0) return { price, parts: [], typos: [] };
    return { price, parts, typos: await describeTypos(price.unmatched, options, disk) };
  },
};

export type ReferenceWork = typeof service;

serve(service);
