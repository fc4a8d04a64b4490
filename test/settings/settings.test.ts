import { expect, test } from 'vitest';
import { DEFAULT_SETTINGS, loadSettings } from '../../src/base/settings/settings';
import { sandbox } from '../support/sandbox';

const CLEAN = 'bell: false\nlimits:\n  my-model: 128000\ncompaction:\n  start_at: 70\n';

function load(content: string | Buffer) {
  const box = sandbox();
  box.write(`${box.environment.configDir}/settings.yaml`, content);
  return loadSettings(box.environment);
}

test.each([
  CLEAN,
  `\ufeff${CLEAN.replaceAll('\n', '\r\n\r\n')}`,
  Buffer.from(`\ufeff${CLEAN}`, 'utf16le'),
  'Bell: OFF\ntheme:\nLimits:\n  My-Model: 128,000\nCompaction:\n  Start_At: 70%\n',
])('settings as people save them, %#', async (content) => {
  expect(await load(content)).toEqual({
    ...DEFAULT_SETTINGS,
    bell: false,
    limits: { 'my-model': 128_000 },
    compaction: { startAt: 70, waitAt: 95 },
  });
});

const bomb = `a: &a [x, x, x, x, x, x]\n${[...'bcdefghij'].map((name, at) => `${name}: &${name} [${Array(9).fill(`*${'abcdefghij'[at]}`)}]`).join('\n')}`;

test.each([
  ['bel: true', 'bel is not a known key'],
  ['bell: maybe', 'bell must be true or false'],
  ['limits:\n  m: lots', 'limits.m must be a number of tokens'],
  ['compaction:\n  start_at: 0.8', 'must be a percentage from 10 to 100'],
  ['compaction:\n  start_at: 96', 'must not be above'],
  ['theme: [', 'is not valid YAML'],
  [bomb, 'alias'],
  [`# ${'x'.repeat(1_000_000)}`, 'limit of 1 MB'],
])('bad settings name their cause, %#', async (content, cause) => {
  await expect(load(content)).rejects.toThrow(cause);
});

test('a file of comments alone is the defaults', async () => {
  expect(await load('# nothing yet\n')).toEqual(DEFAULT_SETTINGS);
});
