import fs from 'node:fs';
import { onTestFinished } from 'vitest';
import { createCopilotEngine } from '../../../src/agent/engines/copilot/engine';
import { resolveReferences } from '../../../src/agent/references/resolve';
import { createSession } from '../../../src/store/home/create';
import { startProvider } from '../../support/providers';
import { sandbox } from '../../support/sandbox';

export const call = (name, args) => `\nCALL ${name} ${JSON.stringify(args)}`;

/** A new session on the Copilot engine, with the real CLI and a model on loopback. */
export async function copilotSession(respond?, variables = {}) {
  const box = sandbox();
  const model = await startProvider(respond, 'openai', variables);
  Object.assign(box.variables, model.variables);
  const ref = createSession(box.home, { place: { cwd: box.project } });
  const engine = createCopilotEngine({ environment: box.environment, ref });
  onTestFinished(() => engine.release());

  function listen(answer = () => 'once', onText = () => {}) {
    const heard = { isDelivered: false, streaming: '', replies: [], questions: [], notices: [], compactions: [] };
    const listener = {
      onDelivered: () => Object.assign(heard, { isDelivered: true }),
      onText(delta) {
        heard.streaming += delta;
        onText();
      },
      onStreamEnd(isDropped) {
        if (heard.streaming && !isDropped) heard.replies.push(heard.streaming);
        heard.streaming = '';
      },
      onReasoning() {},
      onStatus() {},
      onNotice: (text) => heard.notices.push(text),
      onCompaction: (progress) => heard.compactions.push(progress),
      ask: async (question) => heard.questions.push(question) && answer(),
    };
    return { heard, listener };
  }
  const place = { cwd: box.project, addedFolders: [], isPlanMode: false, signal: new AbortController().signal };

  async function send(text, { answer, onText, ...request } = {}) {
    const { heard, listener } = listen(answer, onText);
    const prompt = await resolveReferences(text, { cwd: box.project, delivery: 'paths', ref });
    const end = await engine.runTurn({ ...place, prompt, ...request }, listener).catch((error) => error);
    return { end, ...heard };
  }
  const events = () =>
    fs
      .readFileSync(ref.log, 'utf8')
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
  return { ...box, model, ref, engine, place, listen, send, events };
}
