import fs from 'node:fs';
import path from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { turn } from '../support/events';
import { BIN, sandbox } from '../support/sandbox';
import { Screen } from '../support/screen.mjs';

test("bash completes subcommands and session names, and a name's text is never run", async () => {
  const box = sandbox();
  const name = 'Fix $(touch owned) "登录"';
  box.addSession(turn('The prompt of that session'), { name });
  fs.symlinkSync(BIN, path.join(box.root, 'ctxdeck'));
  const screen = new Screen('bash', ['--norc', '-i'], {
    cwd: box.project,
    env: { ...box.variables, PATH: `${box.root}:${box.variables.PATH}`, PS1: '> ' },
  });
  onTestFinished(() => void screen.close('SIGKILL'));
  await screen.press('source <(ctxdeck completion bash); echo ready$?\r').waitFor('ready0');
  await screen.press('ctxdeck sho\t').waitFor('ctxdeck show');
  await screen.press('fi\t').waitFor('owned');
  await screen.press('\r').waitFor('> The prompt of that session');
  expect(fs.readdirSync(box.project)).toEqual([]);
});

test('options, their choices, ambiguous names and deleted sessions complete', async () => {
  const box = sandbox();
  const twins = [box.addSession(turn('twin')), box.addSession(turn('Twin'))];
  await box.json(['delete', box.addSession(turn('gone')).id, '--yes']);
  const complete = async (...words) => (await box.run(['__complete', '--', ...words])).stdout.split('\n').sort();
  expect(await complete('list', '--so')).toEqual(['--sort']);
  expect(await complete('list', '--sort', '=', 'l')).toEqual(['last-used']);
  expect(await complete('--resume=')).toEqual(twins.map(({ id }) => id).sort());
  expect(await complete('restore', 'go')).toEqual(['gone']);
});
