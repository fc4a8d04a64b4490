// Draws the README's pictures from the real product: it runs `ctxdeck demo` in a terminal, and copies the cells.
import fs from 'node:fs';
import path from 'node:path';
import { Screen } from '../test/support/screen.mjs';
import { svgOf } from './svg.mjs';

const root = path.resolve(import.meta.dirname, '..');
const screen = new Screen(process.execPath, [path.join(root, 'bin/ctxdeck.js'), 'demo', '--theme', 'dark'], {
  env: { PATH: process.env.PATH },
  cols: 132,
  rows: 34,
});

async function draw(name, title, ...wanted) {
  await screen.waitFor((text) => wanted.every((it) => it.test(text)) && !text.includes('A demo:'), 60_000);
  fs.writeFileSync(path.join(root, `docs/${name}.svg`), svgOf(screen, title));
}

await draw('dashboard', 'The dashboard', /1 waiting/, /token or a scope/, /today/);
await screen.press('D').waitFor('REFRESH_DAYS');
await screen.press('}').waitFor('ACCESS_SECONDS');
// Syntax colour comes from another thread.
await new Promise((resolve) => setTimeout(resolve, 1000));
await draw('diff', 'The net diff of a file', /ACCESS_SECONDS/);
screen.press('$');
await draw('usage', 'What it cost', /Repository/);
await screen.close();
