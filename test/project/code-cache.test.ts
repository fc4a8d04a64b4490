import { expect, test } from 'vitest';
import { sandbox } from '../support/sandbox';

/** Runs ctxdeck on a Node that describes itself in this way, and tells what became of each script's code cache. */
async function cachesOn(node: object): Promise<string[]> {
  const box = sandbox();
  const hook = box.write(
    'node.cjs',
    `const vm = require('node:vm');
    for (const [name, value] of Object.entries(${JSON.stringify(node)})) Object.defineProperty(process, name, { value });
    vm.Script = class extends vm.Script {
      constructor(source, options) {
        super(source, options);
        console.error(!options.cachedData ? 'none' : this.cachedDataRejected ? 'rejected' : 'used');
      }
    };`,
  );
  const { stdout, stderr } = await box.run(['list', '--json'], { env: { NODE_OPTIONS: `--require ${hook}` } });
  expect(stdout).toBe('[]');
  return [...new Set(stderr.split('\n'))];
}

test('the Node that made the build uses its code caches', async () => {
  expect(await cachesOn({})).toEqual(['used']);
});

test.each([
  ['patch release', { version: `${process.version}1` }],
  ['platform', { platform: 'freebsd' }],
  ['architecture', { arch: 'riscv64' }],
  ['build of the same version', { execPath: '/bin/sh' }],
])('another %s of Node is given no code cache', async (_, node) => {
  expect(await cachesOn(node)).toEqual(['none']);
});
