import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../environment';
import { ifExists, UserError } from '../errors';

export interface Settings {
  theme: string;
  bell: boolean;
  notifications: boolean;
  mouse: boolean;
  /** Prompt limits in tokens, by lower-case model name. */
  limits: Record<string, number>;
  /** Credits for a calendar month. */
  budget?: number;
  /** Percentages of the prompt limit. */
  compaction: { startAt: number; waitAt: number };
}

export const DEFAULT_SETTINGS: Settings = {
  theme: 'auto',
  bell: true,
  notifications: true,
  mouse: true,
  limits: {},
  compaction: { startAt: 80, waitAt: 95 },
};

const settingsFile = ({ configDir }: Environment): string => path.join(configDir, 'settings.yaml');

export async function loadSettings(environment: Environment): Promise<Settings> {
  const file = settingsFile(environment);
  const bytes = ifExists(() => fs.readFileSync(file));
  if (!bytes) return DEFAULT_SETTINGS;
  const { compaction, ...rest } = (await import('./parse')).parseSettings(file, bytes);
  const startAt = compaction?.start_at ?? DEFAULT_SETTINGS.compaction.startAt;
  const waitAt = compaction?.wait_at ?? DEFAULT_SETTINGS.compaction.waitAt;
  if (startAt > waitAt)
    throw new UserError(`${file}: compaction.start_at (${startAt}) must not be above compaction.wait_at (${waitAt}).`);
  return { ...DEFAULT_SETTINGS, ...rest, compaction: { startAt, waitAt } };
}
