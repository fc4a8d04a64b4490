// Draws docs/dashboard.svg from the real product: it runs `ctxdeck demo` in a terminal and copies the cells.
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { Screen } from '../test/support/screen.mjs';

const CELL = { width: 8.4, height: 17 };
const MARGIN = 12;
const DEFAULTS = { fg: '#d7dae0', bg: '#1b1d23' };

function colourOf(index) {
  const levels =
    index >= 232
      ? Array(3).fill(8 + 10 * (index - 232))
      : [36, 6, 1].map((unit) => [0, 95, 135, 175, 215, 255][Math.floor((index - 16) / unit) % 6]);
  return `#${levels.map((level) => level.toString(16).padStart(2, '0')).join('')}`;
}

/** Cells of one look. A character that is not ASCII stands alone, since fonts disagree on its width. */
function runsOf(line, cols) {
  const runs = [];
  for (let x = 0; x < cols; x++) {
    const cell = line.getCell(x);
    if (cell.getWidth() === 0) continue;
    const colours = [
      cell.isFgDefault() ? DEFAULTS.fg : colourOf(cell.getFgColor()),
      cell.isBgDefault() ? DEFAULTS.bg : colourOf(cell.getBgColor()),
    ];
    const [fg, bg] = cell.isInverse() ? colours.reverse() : colours;
    const run = { x, text: cell.getChars() || ' ', columns: cell.getWidth(), fg, bg, isBold: Boolean(cell.isBold()) };
    const last = runs.at(-1);
    const joins =
      last &&
      ['fg', 'bg', 'isBold'].every((key) => last[key] === run[key]) &&
      /^(?:[ -~]+|─+|╌+)$/.test(last.text + run.text);
    if (joins) Object.assign(last, { text: last.text + run.text, columns: last.columns + 1 });
    else runs.push(run);
  }
  return runs;
}

export function svgOf({ terminal: { cols, rows, buffer } }) {
  const round = (value) => Number(value.toFixed(1));
  const shapes = Array.from({ length: rows }, (_, y) =>
    runsOf(buffer.active.getLine(y), cols)
      .map(({ x, text, columns, fg, bg, isBold }) => {
        const [left, top, width] = [MARGIN + x * CELL.width, MARGIN + y * CELL.height, columns * CELL.width].map(round);
        const back =
          bg === DEFAULTS.bg
            ? ''
            : `<rect x="${left}" y="${top}" width="${width + 0.5}" height="${CELL.height + 0.5}" fill="${bg}"/>`;
        const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
        return (
          back +
          (text.trim()
            ? `<text x="${left}" y="${top + 13}" textLength="${width}" fill="${fg}"${isBold ? ' font-weight="bold"' : ''}>${escaped}</text>`
            : '')
        );
      })
      .join(''),
  );
  const [width, height] = [round(cols * CELL.width + 2 * MARGIN), rows * CELL.height + 2 * MARGIN];
  const font = 'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="14" xml:space="preserve"';
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" ${font}>\n<title>The ctxdeck dashboard</title><rect width="100%" height="100%" rx="8" fill="${DEFAULTS.bg}"/>\n${shapes.join('\n')}\n</svg>\n`;
}

if (import.meta.url === pathToFileURL(process.argv[1]).href) {
  const root = path.resolve(import.meta.dirname, '..');
  const screen = new Screen(process.execPath, [path.join(root, 'bin/ctxdeck.js'), 'demo'], {
    env: { PATH: process.env.PATH },
    cols: 144,
    rows: 34,
  });
  await screen.waitFor((text) => /▸ view src\/routes[^$]*▸ view src\/routes/.test(text) && !text.includes('A demo:'));
  fs.writeFileSync(path.join(root, 'docs/dashboard.svg'), svgOf(screen));
  await screen.close();
}
