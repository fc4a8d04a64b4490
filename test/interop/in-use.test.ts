import { expect, onTestFinished, test } from 'vitest';
import { dashboard } from '../support/dashboard';
import { turn } from '../support/events';
import { startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';
import { Screen } from '../support/screen.mjs';

test('a session that Copilot has resumed is in use before its first prompt, and free once Copilot is killed', async () => {
  const box = sandbox();
  Object.assign(box.variables, (await startProvider()).variables);
  const { id } = box.addSession(turn('An earlier prompt'));
  const deck = await dashboard(box);
  const copilot = new Screen('copilot', [`--resume=${id}`], { cwd: box.project, env: box.variables });
  onTestFinished(() => void copilot.close('SIGKILL'));
  await deck.waitFor('○ idle');
  for (const change of ['undo', 'delete'])
    expect((await box.run([change, id, '--yes'])).stderr).toContain('is in use by copilot');

  process.kill(-copilot.process.pid, 'SIGKILL');
  await deck.waitFor('· closed');
  expect((await box.run(['delete', id, '--yes'])).exitCode).toBe(0);
});
