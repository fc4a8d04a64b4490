import type { Settings } from '../../../base/settings/settings';
import { formatTokens, plural } from '../../../base/text/format';
import type { Marked } from '../../../base/text/roles';
import type { Advice } from '../../../compaction/advice';
import { adviseOn } from '../../../compaction/advice';
import type { ContextUse } from '../../../store/index/gauge';
import { spaceOf, turnsUntil } from '../../../store/index/gauge';
import { LIMIT_ORIGINS, limitOf } from '../../../store/index/models';
import type { OpenSession } from '../../session/open-session';
import type { StatusBar } from '../../status-bar';
import type { Row } from '../../text/row';
import { rowOf, spread } from '../../text/row';
import { percent, shareRole } from '../../text/status';
import { wrap } from '../../text/wrap';
import type { Prompting } from '../prompt/prompting';

export interface GaugeNeeds {
  settings: Settings;
  prompting: Prompting;
  status: StatusBar;
}

export const limitFor = ({ prompting }: GaugeNeeds, use: ContextUse): number | undefined =>
  limitOf(use, prompting.limitSources)?.tokens;

/** Where the limit is from. */
export function limitRows({ prompting }: GaugeNeeds, use: ContextUse, width: number): Row[] {
  const limit = limitOf(use, prompting.limitSources);
  return limit ? wrap([[`Limit from ${LIMIT_ORIGINS[limit.source]}`, 'muted']], width) : [];
}

export const tokensText = (tokens: number, isEstimated: boolean): string =>
  (isEstimated ? '~' : '') + formatTokens(tokens);

/** The gauge in a few words, for when its pane is out of sight. */
export function gaugeSummary(needs: GaugeNeeds, { index: { use, files = [] } }: OpenSession): Row {
  if (!use) return [];
  const limit = limitFor(needs, use);
  const sizeOf = (tokens: number, isEstimated: boolean): Marked =>
    limit
      ? [percent(tokens / limit, isEstimated), shareRole(tokens / limit, needs.settings)]
      : [tokensText(tokens, isEstimated)];
  const { draftTokens } = needs.prompting;
  const withDraft: Marked[] = draftTokens > 0 ? [[' → ', 'muted'], sizeOf(use.used + draftTokens, true)] : [];
  const changed: Marked = [` · ${plural(files.length, 'file')}`, 'muted'];
  return rowOf(['context ', 'muted'], sizeOf(use.used, use.estimated), ...withDraft, changed);
}

export function legendRows(use: ContextUse, limit: number | undefined, width: number): Row[] {
  const room = limit ? spaceOf(use.used, limit) : undefined;
  const line = (swatch: Marked, label: string, tokens: number | undefined, isEstimated = use.estimated) =>
    spread(
      rowOf(swatch, [` ${label}`]),
      rowOf([tokens === undefined ? 'unknown' : tokensText(tokens, isEstimated)]),
      width,
    );
  return [
    line(['■', 'system'], 'System/Tools', use.system + use.tools),
    line(['■', 'messages'], 'Messages', use.messages),
    line(['□', 'muted'], 'Free Space', room?.free),
    line(['□', 'error'], 'Buffer', room?.buffer, false),
  ];
}

function turnsLeft({ settings }: GaugeNeeds, { index }: OpenSession, use: ContextUse, limit: number | undefined) {
  return limit && turnsUntil((limit * settings.compaction.startAt) / 100, use, index.view?.growths ?? []);
}

export function outlookOf(needs: GaugeNeeds, session: OpenSession, use: ContextUse): Marked {
  const { compaction, draftTokens } = needs.prompting;
  const { job } = needs.status;
  const limit = limitFor(needs, use);
  if (job?.share !== undefined) return [`${job.label}: ${percent(job.share, false)} ${job.step}`, 'warning'];
  if (compaction) return [`Compacting: ${compaction}`, 'warning'];
  if (!limit) return ['Limit unknown: see the settings', 'muted'];
  const share = (use.used + draftTokens) / limit;
  if (draftTokens > 0) return [`With this prompt: ${percent(share, true)}`, shareRole(share, needs.settings)];
  const turns = turnsLeft(needs, session, use, limit);
  if (turns === 0) return ['Compaction is due', 'warning'];
  return [turns === undefined ? '' : `Compacts in ~${plural(turns, 'turn')}`, 'muted'];
}

const ADVICE: Record<Advice['action'], Marked> = {
  continue: ['Go on. ', 'ok'],
  trim: ['Trim (T). ', 'warning'],
  compact: ['Compact (c). ', 'warning'],
  handoff: ['Hand off (/handoff). ', 'warning'],
};

export function adviceOf(needs: GaugeNeeds, session: OpenSession, use: ContextUse): Marked[] {
  const limit = limitFor(needs, use);
  const { action, reason } = adviseOn({
    used: use.used,
    limit,
    overhead: use.system + use.tools,
    startAt: needs.settings.compaction.startAt,
    compactions: session.index.view?.facts.compactions ?? 0,
    turnsLeft: turnsLeft(needs, session, use, limit),
    trimmable: (session.index.parts?.trimmable ?? 0) * use.messages,
    heaviest: session.index.heaviest?.[0],
  });
  return [ADVICE[action], [reason]];
}
