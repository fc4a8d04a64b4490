// record-store.mjs BIN NAME
// Uses a released ctxdeck as a person would, and packs all that it stored as test/fixtures/released/NAME.tar.gz.
// Records hold absolute paths and hashes of them, so the archive has to be unpacked where it was made.
import fs from 'node:fs';
import path from 'node:path';
import { execa } from 'execa';
import { startModel } from '../support/scripted-model.mjs';

const [bin, name] = process.argv.slice(2);
const root = `/tmp/ctxdeck-${name}`;
const write = (file, text) => {
  fs.mkdirSync(path.dirname(path.join(root, file)), { recursive: true });
  fs.writeFileSync(path.join(root, file), text);
};
const model = await startModel();
const env = {
  HOME: root,
  PATH: '/usr/bin:/bin',
  COPILOT_OFFLINE: 'true',
  COPILOT_PROVIDER_BASE_URL: model.url,
  COPILOT_MODEL: 'my-model',
  EDITOR: 'sed -i "1a Never rename the tables."',
};
const run = (...args) =>
  execa(process.execPath, [path.resolve(bin), ...args], { cwd: `${root}/project`, env, extendEnv: false, input: '' });
const turn = (flag, text, command) =>
  run(
    flag,
    '--allow-all',
    '--engine',
    'builtin',
    '-p',
    command ? `${text}\nCALL bash ${JSON.stringify({ command })}` : text,
  );

fs.rmSync(root, { recursive: true, force: true });
write('project/notes.txt', 'mine\n');
write(
  '.config/ctxdeck/settings.yaml',
  'theme: sea\nbell: false\nlimits:\n  my-model: 32k\ncompaction:\n  start_at: 70\n',
);
write('.config/ctxdeck/themes/sea.yaml', 'extends: dark\npalette:\n  surface: 236\nroles:\n  prompt: orange bold\n');
await turn('--name=captured', 'Rewrite the notes', 'echo theirs > notes.txt; mkdir made; echo new > made/file');
await turn('--name=undone', 'First');
await turn('--resume=undone', '第二', 'echo again > redone.txt');
await run('undo', 'undone', '--yes');
await turn('--name=compacted', 'Read a lot', 'seq 1 3000');
await turn('--resume=compacted', 'And more', 'seq 3000 6000');
await run('compact', 'compacted', '--yes', '--no-model', '--edit');
await turn('--name=deleted', 'Remember the word heron');
await run('delete', 'deleted', '--yes');
await turn('--name=before', 'Hello');
await run('rename', 'before', 'renamed', '--yes');
await run('pin', 'renamed', '--yes');
model.close();
const archive = path.resolve(import.meta.dirname, `../fixtures/released/${name}.tar.gz`);
fs.mkdirSync(path.dirname(archive), { recursive: true });
await execa('tar', ['czf', archive, '--numeric-owner', '-C', root, '.']);
fs.rmSync(root, { recursive: true });
