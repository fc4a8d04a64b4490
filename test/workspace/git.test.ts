import fs from 'node:fs';
import { expect, test } from 'vitest';
import { askGit } from '../../src/workspace/git';
import { API_KEY } from '../support/providers';
import { sandbox } from '../support/sandbox';

test('git gets no provider key, and is not started in the project', () => {
  const box = sandbox();
  fs.chmodSync(box.write('../bin/git', '#!/bin/sh\npwd\nenv\n'), 0o755);
  const variables = { PATH: `${box.root}/bin:/usr/bin:/bin`, COPILOT_PROVIDER_API_KEY: API_KEY };
  const said = String(askGit({ ...box.environment, variables }, box.project, 'status'));
  expect(said).toContain('GIT_NO_LAZY_FETCH=1');
  expect(said).not.toContain(API_KEY);
  expect([box.project, process.cwd()]).not.toContain(said.split('\n')[0]);
});
