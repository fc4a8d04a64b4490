import { loadSettings } from '../../base/settings/settings';
import { formatTokens } from '../../base/text/format';
import { withLink } from '../../live/link';
import { providerOf } from '../../model/provider';
import { resolveSession } from '../../store/catalog/resolve';
import { spaceOf } from '../../store/index/gauge';
import { LIMIT_ORIGINS, limitOf } from '../../store/index/models';
import { withIndex } from '../../store/index/session-index';
import type { Invocation } from '../invocation';
import { report, table } from '../output';

export async function context({ environment, args, flags }: Invocation): Promise<void> {
  const ref = await resolveSession(environment, args[0] as string);
  const { limits } = await loadSettings(environment);
  const exact = await withLink(ref, (link) => link.context());
  const { loggedLimit, model, ...use } =
    exact ?? (await withIndex(environment, ref, (index, log) => index.measure(log)));
  const limit = limitOf({ model, loggedLimit }, { limits, provider: providerOf(environment) });
  const space = limit && spaceOf(use.used, limit.tokens);
  const mark = use.estimated ? '~' : '';
  const share = limit
    ? `of ${formatTokens(limit.tokens)} (${mark}${Math.round((100 * use.used) / limit.tokens)}%)`
    : 'of an unknown limit';
  const rows = [
    ['System/Tools', mark + formatTokens(use.system + use.tools)],
    ['Messages', mark + formatTokens(use.messages)],
    ['Free Space', space ? mark + formatTokens(space.free) : 'unknown'],
    ['Buffer', space ? formatTokens(space.buffer) : 'unknown'],
  ];
  await report(
    flags,
    {
      ...use,
      limit: limit?.tokens ?? null,
      free: space?.free ?? null,
      buffer: space?.buffer ?? null,
      model: model ?? null,
      limitSource: limit?.source ?? null,
    },
    `${model ?? 'Unknown model'}: ${mark}${formatTokens(use.used)} tokens ${share}, ${exact ? 'as Copilot counts them' : use.estimated ? 'estimated' : 'recorded'}\n\n${table(rows, [1])}${limit ? `\n\nThe limit is from ${LIMIT_ORIGINS[limit.source]}.` : ''}`,
  );
}
