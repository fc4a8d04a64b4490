import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { encodeEvent, type NewEvent, sessionStart } from '../events/encode';
import { checkpointFileName, checkpointIndexText } from '../store/home/checkpoints';
import { freshWorkspace } from '../store/home/create';
import { LOG_FILE, type SessionRef, sessionRef } from '../store/home/layout';
import { changeWorkspace } from '../store/home/workspace';
import type { DemoSession } from './sessions';
import { MODEL, Story } from './story';

const SECONDS_APART = 4;

export function writeFiles(folder: string, files: Record<string, string | Buffer>): void {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
}

function backdated(drafts: NewEvent[], from: number): string {
  const ids = drafts.map(() => randomUUID());
  const timeOf = (index: number) => new Date(from + index * SECONDS_APART * 1000).toISOString();
  return drafts
    .map(({ type, data }, index) =>
      encodeEvent({ type, data, id: ids[index], timestamp: timeOf(index), parentId: ids[index - 1] ?? null }),
    )
    .join('');
}

export function writeSession(home: string, cwd: string, { name, branch, hoursAgo, tell }: DemoSession): SessionRef {
  const ref = sessionRef(home, randomUUID());
  const { drafts, planText, checkpoint } = tell(new Story(cwd));
  const place = { cwd, gitRoot: cwd, repository: 'acme/api', branch };
  const endedAt = Date.now() - hoursAgo * 3_600_000;
  const startedAt = endedAt - drafts.length * SECONDS_APART * 1000;
  const rows = checkpoint ? [{ ...checkpoint, number: 1, file: checkpointFileName(1, checkpoint.title) }] : [];
  const keys = { name, user_named: true, summary_count: rows.length, updated_at: new Date(endedAt).toISOString() };
  writeFiles(ref.dir, {
    [LOG_FILE]: backdated([sessionStart(ref.id, place, MODEL), ...drafts], startedAt),
    'workspace.yaml': changeWorkspace(undefined, keys, freshWorkspace(ref.id, place, startedAt)),
    'checkpoints/index.md': checkpointIndexText(rows),
    ...Object.fromEntries(rows.map(({ file, summary }) => [`checkpoints/${file}`, summary])),
    ...(planText && { 'plan.md': planText }),
  });
  fs.utimesSync(ref.log, endedAt / 1000, endedAt / 1000);
  return ref;
}
