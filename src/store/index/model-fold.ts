import type { Entry, EntryOf } from '../../events/entry';
import { type Limit, limitKey, loggedLimitOf, type RecordedLimits } from './models';

/** The part of a context that follows its model, its tier and the limits that its log records. It is plain data. */
export class ModelFold {
  model?: string;
  isLongContext = false;
  /** `auto` chose the model. */
  isRouted = false;
  limits: RecordedLimits = {};
  /** The limit that ctxdeck's own engine last worked to. It speaks for no other session, since it may be a setting. */
  ownLimit?: { key: string; tokens: number };

  /** What this log alone says of the limit. */
  get limit(): Limit | undefined {
    const { ownLimit, limits } = this;
    const otherwise = loggedLimitOf(this, limits);
    return ownLimit?.key === limitKey(this)
      ? { tokens: ownLimit.tokens, source: 'log', own: { otherwise } }
      : otherwise;
  }

  /** The model as which Copilot counts. It does not look behind `auto`. */
  get countedModel(): string | undefined {
    return this.isRouted ? 'auto' : this.model;
  }

  /** An event that names no tier keeps the one in force, unless it changes the model. */
  protected choose(entry: EntryOf<'start' | 'model'>): void {
    const { model, isLongContext } = entry;
    const isRouted = entry.kind === 'model' && entry.isRouted;
    const isOther = !isRouted && model && model !== this.countedModel;
    if (model) this.isRouted = isRouted || model === 'auto';
    this.isLongContext = isLongContext ?? (this.isLongContext && !isOther);
    this.useModel(model);
  }

  protected useModel(model: string | undefined): void {
    if (!model || model === this.model || (model === 'auto' && this.model)) return;
    // Older logs name their model only after its first figures.
    const [unnamed, named] = [limitKey(this), limitKey({ model, isLongContext: this.isLongContext })];
    if (!this.model && this.limits[unnamed]) this.limits = { [named]: this.limits[unnamed] };
    if (!this.model && this.ownLimit) this.ownLimit.key = named;
    this.model = model;
  }

  /** `isOurs` if ctxdeck logged it, and not Copilot. */
  protected noteLimit({ limit, time }: Entry & { limit?: number }, isOurs = false): void {
    if (!limit) return;
    this.ownLimit = isOurs ? { key: limitKey(this), tokens: limit } : undefined;
    if (!isOurs) this.limits[limitKey(this)] = { tokens: limit, time };
  }
}
