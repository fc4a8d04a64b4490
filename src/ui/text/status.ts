import type { Settings } from '../../base/settings/settings';
import type { Role } from '../../base/text/roles';
import { baseName } from '../../events/paths';
import type { SessionSummary } from '../../store/catalog/summary';
import type { Status } from '../../store/index/activity';
import { piece, type Row } from './row';

export const STATUS_LOOKS: Record<Status, { mark: string; word: string; role: Role }> = {
  working: { mark: '●', word: 'working', role: 'ok' },
  waiting: { mark: '◐', word: 'waiting for you', role: 'warning' },
  idle: { mark: '○', word: 'idle', role: 'tool' },
  closed: { mark: '·', word: 'closed', role: 'muted' },
};

export const FINISHED_LOOK = { mark: '◆', word: 'finished', role: 'key' } as const;

/** The colour of a share of the context. It is red from where compaction starts. */
export const shareRole = (share: number, { compaction }: Settings): Role =>
  share * 100 >= compaction.startAt ? 'error' : share >= 0.5 ? 'warning' : 'ok';

export const modelLabel = (model: string): string => model.replace(/^claude-/, '');

export const percent = (share: number, isEstimated: boolean): string =>
  `${isEstimated ? '~' : ''}${Math.round(share * 100)}%`;

export const lineCounts = (added: number, removed: number): Row => [
  ...(added ? [piece(`+${added}`, 'added')] : []),
  ...(removed ? [piece(`${added ? ' ' : ''}−${removed}`, 'removed')] : []),
];

export const placeText = ({ repository, cwd, gitRoot, branch }: SessionSummary, isShort: boolean): string =>
  [repository && !isShort ? repository : baseName(repository ?? gitRoot ?? cwd), branch].filter(Boolean).join(' · ');
