import fs from 'node:fs';
import path from 'node:path';
import { execaSync } from 'execa';
import { describe, expect, test } from 'vitest';
import { isInside } from '../../src/workspace/containment';
import { listFiles } from '../../src/workspace/list';
import { isSecret } from '../../src/workspace/secrets';
import { sandbox, treeOf } from '../support/sandbox';

const git = (cwd, ...args) => execaSync('git', args, { cwd });

describe.each([true, false])('listFiles, in a repository: %s', (isRepository) => {
  function project(files) {
    const box = sandbox();
    for (const [file, content] of Object.entries(files)) box.write(file, content);
    if (isRepository) git(box.project, 'init');
    return box;
  }

  test('follows nested ignore rules, and does not follow links', async () => {
    const box = project({
      '.gitignore': '\ufeff*.log\r\n/dist/\r\n',
      'dist/a.js': '',
      'a.log': '',
      'B.LOG': '',
      'src/.gitignore': '!keep.log\ntmp',
      'src/keep.log': '',
      'src/tmp/x': '',
      'src/dist/登录 页.ts': '',
    });
    fs.symlinkSync('..', path.join(box.project, 'src/loop'));
    expect(await listFiles(box.project)).toEqual({
      files: ['.gitignore', 'B.LOG', 'src/.gitignore', 'src/dist/登录 页.ts', 'src/keep.log', 'src/loop'],
      isTruncated: false,
      isRepository,
    });
    expect((await listFiles(path.join(box.project, 'dist'))).files).toEqual(['a.js']);
    expect((await listFiles(path.join(box.project, 'missing'))).files).toEqual([]);
  });

  test('says when it stops at the limit', async () => {
    const box = project({ a: '', b: '', 'c/d': '' });
    expect(await listFiles(box.project, { limit: 2 })).toMatchObject({ files: ['a', 'b'], isTruncated: true });
    expect(await listFiles(box.project, { limit: 3 })).toMatchObject({ isTruncated: false });
  });
});

test('listFiles drops deleted files, enters inner repositories, and neither writes nor runs a hook', async () => {
  const box = sandbox();
  for (const file of ['kept', 'gone', 'inner/file', 'module/file']) box.write(file, '');
  for (const folder of ['.', 'inner', 'module']) git(path.join(box.project, folder), 'init');
  git(box.project, 'add', 'kept', 'gone');
  for (const name of ['module', 'empty'])
    git(box.project, 'update-index', '--add', '--cacheinfo', `160000,${'1'.repeat(40)},${name}`);
  fs.mkdirSync(path.join(box.project, 'empty'));
  fs.rmSync(path.join(box.project, 'gone'));
  git(box.project, 'config', 'core.fsmonitor', 'touch hook-ran');
  const before = treeOf(box.project);
  expect((await listFiles(box.project)).files).toEqual(['inner/file', 'kept', 'module/file']);
  expect(treeOf(box.project)).toEqual(before);
});

test.each([
  ['.', true],
  ['new/deep/file', true],
  ['..dots', true],
  ['to-src/new', true],
  ['../added/file', true],
  ['../alias/src', true],
  ['..', false],
  ['../project-two/file', false],
  ['to-outside/new/file', false],
  ['dangling', false],
  ['to-outside/../file', false],
  ['missing/../to-outside/file', false],
  ['loop', false],
  ['a\0b', false],
])('isInside %j: %s', (file, expected) => {
  const { root, project, write } = sandbox();
  for (const made of ['src/a', '../outside/a', '../added/a']) write(made, '');
  const links = {
    'to-src': 'src',
    'to-outside': '../outside',
    dangling: '../outside/new',
    loop: 'loop',
    '../alias': 'project',
  };
  for (const [link, target] of Object.entries(links)) fs.symlinkSync(target, path.join(project, link));
  expect(isInside([path.join(root, 'alias'), path.join(root, 'added')], file)).toBe(expected);
});

test('isSecret knows credentials by their names', () => {
  const secret = ['.env', 'a/.ENV.local', 'prod.env', 'tls/a.pem', 'id_ed25519', 'C:\\u\\.aws\\config', 'secrets.yaml'];
  const plain = ['.env.example', 'src/env.ts', 'id_rsa.pub', 'src/secrets.ts', 'keyboard.ts', '.environment/a'];
  expect([...secret, ...plain].filter(isSecret)).toEqual(secret);
});
