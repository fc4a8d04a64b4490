import fs from 'node:fs/promises';
import path from 'node:path';
import type { Environment } from '../../../base/environment';
import { Cancelled, codeOf, UserError } from '../../../base/errors';
import { makePrivateDir } from '../../../base/files';
import type { CallUsage } from '../../../events/usage';
import { dropAbandonedCopies, summaryCopiesDir } from '../../../store/catalog/forget';
import { type SessionRef, sessionRef } from '../../../store/home/layout';
import { withLog } from '../../../store/home/log';
import { planFile } from '../../../store/home/notes';
import { CopilotProcess } from './process';

/** What Copilot needs from its home to be signed in, with the user's choice of model. */
const HOME_FILES = ['config.json', 'settings.json'];

export interface SummaryRequest {
  focus?: string;
  model?: string;
  signal?: AbortSignal;
}

const copyIfExists = (from: string, to: string) =>
  fs.copyFile(from, to, fs.constants.COPYFILE_FICLONE).catch((error) => {
    if (codeOf(error) !== 'ENOENT') throw error;
  });

/** A private, empty Copilot home. Those that a crash left behind go first. */
function scratchHome(environment: Environment): Promise<string> {
  const parent = summaryCopiesDir(environment);
  makePrivateDir(parent);
  dropAbandonedCopies(environment);
  return fs.mkdtemp(path.join(parent, `${process.pid}-`));
}

async function compactCopy(environment: Environment, copy: SessionRef, { focus = '', model, signal }: SummaryRequest) {
  const launch = { environment, home: copy.home, sessionId: copy.id, cwd: copy.dir, addedFolders: [], model };
  let said = '';
  const copilot = new CopilotProcess(launch, {
    onUpdate(update) {
      if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text') said += update.content.text;
    },
    onPermission: async () => ({ outcome: { outcome: 'cancelled' } }),
  });
  signal?.addEventListener('abort', copilot.kill);
  try {
    await copilot.load(signal);
    const from = withLog(copy.log, (log) => log.size);
    await copilot.prompt([{ type: 'text', text: `/compact ${focus}`.trim() }]);
    await copilot.end();
    const result = withLog(copy.log, (log) => [...log.entries(from)]).findLast(
      (entry) => entry.kind === 'compactionEnd',
    );
    if (result?.ok && result.summary.trim()) return result;
    throw new UserError(`Copilot wrote no summary. ${result?.error || said}`.trim());
  } finally {
    signal?.removeEventListener('abort', copilot.kill);
    await copilot.end();
  }
}

/**
 * Copilot's own model summary of a session, for `revisePreview`. Copilot compacts a copy in a scratch home, so the store
 * is only read and the session may be in use. This sends the history to Copilot's model.
 */
export async function copilotSummary(
  environment: Environment,
  ref: SessionRef,
  request: SummaryRequest = {},
): Promise<{ summary: string; usage?: CallUsage }> {
  const copy = sessionRef(await scratchHome(environment), ref.id);
  try {
    makePrivateDir(copy.dir);
    await Promise.all([
      fs.copyFile(ref.log, copy.log, fs.constants.COPYFILE_FICLONE),
      copyIfExists(planFile(ref), planFile(copy)),
      ...HOME_FILES.map((name) => copyIfExists(path.join(ref.home, name), path.join(copy.home, name))),
    ]);
    return await compactCopy(environment, copy, request);
  } catch (error) {
    throw request.signal?.aborted ? new Cancelled() : error;
  } finally {
    await fs.rm(copy.home, { recursive: true, force: true, maxRetries: 3 });
  }
}
