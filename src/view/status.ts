import type { Status } from '../session/activity';
import type { Settings } from '../settings/settings';
import type { Role } from '../text/roles';

export const STATUS_LOOKS: Record<Status, { mark: string; word: string; role: Role }> = {
  working: { mark: '●', word: 'working', role: 'ok' },
  waiting: { mark: '◐', word: 'waiting for you', role: 'warning' },
  idle: { mark: '○', word: 'idle', role: 'tool' },
  closed: { mark: '·', word: 'closed', role: 'muted' },
};

export function shareRole(share: number, { compaction }: Settings): Role | undefined {
  if (share * 100 >= compaction.waitAt) return 'error';
  return share * 100 >= compaction.startAt ? 'warning' : undefined;
}

export const percent = (share: number, isEstimated: boolean): string =>
  `${isEstimated ? '~' : ''}${Math.round(share * 100)}%`;
