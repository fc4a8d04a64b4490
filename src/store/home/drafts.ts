import fs from 'node:fs';
import path from 'node:path';
import { readText } from '../../base/files';
import { dataDir } from './layout';

/** Outside the session's folder, which another process may have open. */
const draftFile = (home: string, id: string) => path.join(dataDir(home), 'drafts', `${id}.txt`);

/** Keeps a prompt that was not sent for the next run, after any that are kept already. */
export function keepDraft(home: string, id: string, text: string): void {
  const file = draftFile(home, id);
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  fs.appendFileSync(file, `${text}\n\n`, { mode: 0o600 });
}

/** What was kept for a session, which is then kept no longer. */
export function takeDraft(home: string, id: string): string | undefined {
  const file = draftFile(home, id);
  const text = readText(file);
  if (text !== undefined) fs.rmSync(file, { force: true });
  return text?.trimEnd();
}
