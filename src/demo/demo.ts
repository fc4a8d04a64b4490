import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import type { Worker } from 'node:worker_threads';
import type { Environment } from '../base/environment';
import { recordConsent } from '../model/consent';
import { withoutSecrets } from '../model/secrets';
import type { SessionRef } from '../store/home/layout';
import { PROJECT } from './project';
import { SCENES, WAITING } from './script';
import { startScriptedModel } from './server';
import { SESSIONS } from './sessions';
import { writeFiles, writeSession } from './store';
import { LIMIT, MODEL } from './story';

export interface Demo {
  /** It leads only to the throwaway folder and the scripted model. */
  environment: Environment;
  sessionId: string;
  /** Prompts for that session, in order. */
  script: string[];
  /** Another session, and the prompt after which it waits for the user. */
  waiting: { ref: SessionRef; prompt: string };
  /** Ends the model and removes the folder. Close the runners first. */
  stop(): void;
}

/** `pace` scales the model's pauses: 0 has none. */
export async function startDemo(base: Environment, { pace = 1 } = {}): Promise<Demo> {
  const model = await startScriptedModel(pace);
  const root = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), 'ctxdeck-demo-')));
  const workers: Worker[] = [];
  const noteWorker = (worker: Worker) => workers.push(worker);
  const stop = () => {
    process.off('exit', stop).off('worker', noteWorker);
    // They run on during an exit, and one that saves a cache would make the folder again.
    for (const worker of workers) void worker.terminate();
    model.close();
    fs.rmSync(root, { recursive: true, force: true, maxRetries: 3 });
  };
  process.on('exit', stop).on('worker', noteWorker);

  const [home, cwd] = [path.join(root, 'home'), path.join(root, 'api')];
  writeFiles(cwd, PROJECT);
  writeFiles(root, { 'config/settings.yaml': 'budget: 300\n' });
  const refs = SESSIONS.map((session) => writeSession(home, cwd, session));
  for (const ref of refs) recordConsent(ref, { baseUrl: model.url });
  const inherited = Object.entries(withoutSecrets(base.variables)).filter(([name]) => !/^COPILOT_/i.test(name));
  const variables = {
    ...Object.fromEntries(inherited),
    COPILOT_HOME: home,
    COPILOT_OFFLINE: 'true',
    COPILOT_MODEL: MODEL,
    COPILOT_PROVIDER_BASE_URL: model.url,
    COPILOT_PROVIDER_MAX_PROMPT_TOKENS: String(LIMIT),
  };
  return {
    environment: { home, cwd, cacheDir: path.join(root, 'cache'), configDir: path.join(root, 'config'), variables },
    sessionId: refs[0]?.id as string,
    script: Object.keys(SCENES),
    waiting: { ref: refs[1] as SessionRef, prompt: WAITING.prompt },
    stop,
  };
}
