import { startDemo } from '../../demo/demo';
import { assertTerminal, openDashboard } from '../dashboard';
import type { Invocation } from '../invocation';

const PAUSE_MS = 1500;

export async function demo({ environment: own, flags }: Invocation<{ theme?: string }>): Promise<void> {
  assertTerminal();
  const { environment, sessionId, script, waiting, stop } = await startDemo(own);
  const { parts } = await openDashboard(
    environment,
    { resume: sessionId, allowAll: true, theme: flags.theme },
    'sessions',
  );
  // Once more, after the dashboard has kept its drafts.
  process.on('exit', stop);
  parts.status.say(
    'A demo: a throwaway store, and the real agent on a scripted model. Nothing of yours is read or changed.',
    'warning',
  );
  const runner = await parts.prompting.runner();
  void (await parts.prompting.load()).runners.open(waiting.ref).submit(waiting.prompt);
  for (const prompt of script) {
    await new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
    if ((await runner.submit(prompt)) !== 'done') return;
  }
}
