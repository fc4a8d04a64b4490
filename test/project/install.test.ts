import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { expect, onTestFinished, test } from 'vitest';
import { ROOT, sandbox } from '../support/sandbox';
import { KEYS, Screen } from '../support/screen.mjs';

// OTHER_NODE names a second Node to run the installed program with. CI sets it to the current release.
const NODES = [process.execPath, process.env.OTHER_NODE].filter(Boolean);

/** The files of the checkout as they are now, in a repository of their own. Packing builds, which would disturb other tests. */
async function copyOfCheckout(box) {
  const source = path.join(box.root, 'source');
  const { stdout } = await execa('git', ['ls-files', '-z', '-co', '--exclude-standard'], { cwd: ROOT });
  for (const file of stdout.split('\0'))
    if (file && fs.existsSync(path.join(ROOT, file))) fs.cpSync(path.join(ROOT, file), path.join(source, file));
  const identity = ['-c', 'user.name=test', '-c', 'user.email=test@example.com', '-c', 'commit.gpgsign=false'];
  for (const args of [['init'], ['add', '.'], [...identity, 'commit', '-m', 'Copy']])
    await execa('git', args, { cwd: source });
  return source;
}

const WAYS = {
  'a git URL': async (source) => `git+file://${source}`,
  'npm pack': async (source) => {
    fs.symlinkSync(path.join(ROOT, 'node_modules'), path.join(source, 'node_modules'));
    const { stdout } = await execa('npm', ['pack', '--silent'], { cwd: source });
    return path.join(source, stdout.split('\n').at(-1));
  },
};

test.each(Object.keys(WAYS))(
  'installed from %s, it runs the dashboard, its workers and its themes',
  { timeout: 600_000 },
  async (way) => {
    const box = sandbox();
    const source = await copyOfCheckout(box);
    box.write('package.json', '{}');
    await execa('npm', ['install', '--no-audit', '--no-fund', '--prefer-offline', await WAYS[way](source)], {
      cwd: box.project,
    });
    fs.rmSync(source, { recursive: true });
    const modules = path.join(box.project, 'node_modules');
    expect(fs.readdirSync(modules).filter((name) => name[0] !== '.')).toEqual(['@vscode', 'ctxdeck']);
    expect(fs.readFileSync(path.join(modules, 'ctxdeck/dist/THIRD-PARTY-NOTICES.txt'), 'utf8')).toMatch(
      /^blessed 0\.1\.81 \(MIT\)\n\nCopyright/m,
    );

    const { id } = box.addRecorded('1.0.40-plan-cd');
    const bin = path.join(modules, '.bin/ctxdeck');
    for (const node of NODES) {
      const screen = new Screen(node, [bin, '--theme', 'light'], { cwd: box.root, env: box.variables });
      onTestFinished(() => void screen.close());
      await screen.waitFor(/█+░+/);
      expect(screen.cellAt('Free Space').getBgColor()).toBe(231);
      await screen.press('P').waitFor('in progress');
      await screen.press(KEYS.escape, `:context${KEYS.enter}`).waitFor('Heaviest in the window');
      expect((await screen.press('q').exited).exitCode).toBe(0);
      const { stdout, stderr } = await execa(node, [bin, 'search', 'in_progress', '--tools', '--json'], {
        env: box.variables,
        extendEnv: false,
      });
      expect([JSON.parse(stdout)[0].id, stderr]).toEqual([id, '']);
    }
  },
);
