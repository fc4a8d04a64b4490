import fs from 'node:fs';
import path from 'node:path';
import type { Environment } from '../environment';
import { ifExists } from '../errors';

export interface Settings {
  theme: string;
  bell: boolean;
  notifications: boolean;
  mouse: boolean;
  /** Prompt limits in tokens, by lower-case model name. */
  limits: Record<string, number>;
  /** Percentages of the prompt limit. */
  compaction: { startAt: number; waitAt: number };
}

export const DEFAULT_SETTINGS: Settings = {
  theme: 'dark',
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
  return bytes ? (await import('./parse')).parseSettings(file, bytes) : DEFAULT_SETTINGS;
}
