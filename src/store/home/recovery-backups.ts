import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../base/errors';
import { LOG_FILE, type SessionRef } from './layout';
import { newestFirst } from './stamp';

const PREFIX = `${LOG_FILE}.backup-before-recovery-`;

/** The logs that Copilot set aside before it dropped lines that it could not read, newest first. */
export function recoveryBackups(ref: SessionRef): string[] {
  const names = ref.flat ? [] : (ifExists(() => fs.readdirSync(ref.dir)) ?? []);
  const backups = names.filter((name) => name.startsWith(PREFIX));
  return newestFirst(backups.map((name) => ({ ...ref, log: path.join(ref.dir, name) }))).map(({ ref }) => ref.log);
}
