import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'jsonc-parser';
import { expect, test } from 'vitest';
import { applySetup, connectionProblems, planConnect, planDisconnect } from '../../src/live/setup';
import { BIN, sandbox, treeOf } from '../support/sandbox';

function store(settings?: string | Buffer) {
  const box = sandbox();
  const file = path.join(box.home, 'settings.json');
  if (settings !== undefined) fs.writeFileSync(file, settings);
  return {
    ...box,
    file,
    read: () => fs.readFileSync(file, 'utf8'),
    connect: () => applySetup(planConnect(box.home, true)),
    disconnect: () => applySetup(planDisconnect(box.home)),
  };
}

test('connect previews what it adds, asks, and disconnect leaves the home as it was', async () => {
  const { home, run, json } = store();
  const before = [treeOf(home), fs.readdirSync(home)];
  const { stdout } = await run(['connect', '--permissions', '--dry-run']);
  for (const words of [
    'experimental',
    'any program of this user',
    'for each folder',
    'enabledFeatureFlags.EXTENSIONS',
    BIN,
  ])
    expect(stdout).toContain(words);
  expect((await run(['connect'], { input: 'n\n' })).exitCode).toBe(1);
  expect([treeOf(home), fs.readdirSync(home)]).toEqual(before);

  await json(['connect', '--yes']);
  expect(fs.readdirSync(path.join(home, 'extensions'))).toEqual(['ctxdeck']);
  expect((await json(['connect', '--permissions', '--yes'])).changes).toHaveLength(1);
  expect((await run(['connect'])).stdout).toBe('ctxdeck is connected already.');
  await json(['disconnect', '--yes']);
  expect([treeOf(home), fs.readdirSync(home)]).toEqual(before);
});

test.each([
  '',
  '// only a comment',
  '{"theme":"dark"}',
  '\ufeff// mine\r\n{\r\n\t"theme": "暗", // why\r\n}\r\n',
  '{\n    "enabledFeatureFlags": { "OTHER": true /* keep */ }\n}',
  '{ "enabledFeatureFlags": { "EXTENSIONS": false } }',
  '{ "enabledFeatureFlags": { "EXTENSIONS": true } }',
])('the settings %j keep their keys and comments, and come back byte for byte', (settings) => {
  const { read, connect, disconnect } = store(settings);
  const settingsIn = (text: string) => parse(text.replace('\ufeff', '')) ?? {};
  connect();
  const own = settingsIn(settings);
  expect(settingsIn(read())).toEqual({ ...own, enabledFeatureFlags: { ...own.enabledFeatureFlags, EXTENSIONS: true } });
  for (const comment of settings.match(/\/\/ [\w ]+|\/\*.*\*\//g) ?? []) expect(read()).toContain(comment);
  if (settings.includes('\r')) expect(read()).toMatch(/^\ufeff(?:[^\n]*\r\n)+$/);
  disconnect();
  expect(read()).toBe(settings);
});

test('disconnect keeps what the user has changed since, a link and its mode', () => {
  const { root, file, read, connect, disconnect } = store();
  const real = path.join(root, 'dotfiles.json');
  fs.writeFileSync(real, '{\n  // about the theme\n  "theme": "dark"\n}\n');
  fs.chmodSync(real, 0o640);
  fs.symlinkSync(real, file);
  connect();
  fs.writeFileSync(file, read().replace('dark', 'light'));
  disconnect();
  expect(read()).toBe('{\n  // about the theme\n  "theme": "light"\n}\n');
  expect([fs.readlinkSync(file), fs.statSync(real).mode & 0o777]).toEqual([real, 0o640]);
});

test.each([
  ['{\n"a": }', /not valid JSON .* on line 2/],
  ['[]', /does not hold a JSON object/],
  ['{"enabledFeatureFlags": 1}', /is not an object/],
  [Buffer.from('\ufeff{}', 'utf16le'), /not UTF-8/],
])('settings that cannot be read are refused, and nothing is written (%#)', (settings, error) => {
  const { home, connect } = store(settings);
  const before = treeOf(home);
  expect(connect).toThrow(error);
  expect(treeOf(home)).toEqual(before);
});

test('a connection that is broken or out of date is reported, and connect mends it', async () => {
  const { home, file, connect } = store();
  expect(connectionProblems(home)).toEqual([]);
  connect();
  expect(connectionProblems(home)).toEqual([]);
  fs.appendFileSync(path.join(home, 'extensions/ctxdeck/extension.mjs'), '// older');
  fs.writeFileSync(file, '{}');
  const servers = path.join(home, 'mcp-config.json');
  fs.writeFileSync(servers, fs.readFileSync(servers, 'utf8').replace(process.execPath, '/no/such/node'));
  expect(connectionProblems(home)).toEqual(
    ['out of date', 'is not on', '/no/such/node, which no longer exists'].map((words) =>
      expect.stringContaining(words),
    ),
  );
  expect((await sandbox().run(['doctor', '--home', home])).stdout).toContain('is out of date');
  connect();
  expect(connectionProblems(home)).toEqual([]);
});
