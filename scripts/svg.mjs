// Copies a terminal's cells into an SVG. Each character is placed by itself, and lines, blocks and dots are drawn as
// shapes, so the picture does not depend on the reader's fonts or on how a browser treats spaces.
const [WIDTH, HEIGHT, MARGIN] = [8, 17, 12];
const DEFAULTS = { fg: '#d7dae0', bg: '#1b1d23' };
const [MID_X, MID_Y] = [WIDTH / 2, HEIGHT / 2];
/** From the cell's top left corner. */
const LINES = {
  '─': `m0 ${MID_Y}h${WIDTH}`,
  '╌': `m1 ${MID_Y}h2m2 0h2`,
  '│': `m${MID_X} 0v${HEIGHT}`,
  '╭': `m${MID_X} ${HEIGHT}v-${MID_Y - 4}q0-4 4-4`,
  '╮': `m${MID_X} ${HEIGHT}v-${MID_Y - 4}q0-4-4-4`,
  '╰': `m${MID_X} 0v${MID_Y - 4}q0 4 4 4`,
  '╯': `m${MID_X} 0v${MID_Y - 4}q0 4-4 4`,
};
const box = (x, y, width, height) => `m${x} ${y}h${width}v${height}h-${width}z`;
/** The column and row of each bit of a Braille character. */
const DOTS = ['00', '01', '02', '10', '11', '12', '03', '13'];

function areasOf(character) {
  const code = character.codePointAt(0);
  if (code >= 0x2581 && code <= 0x2588) {
    const height = (HEIGHT * (code - 0x2580)) / 8;
    return [box(0, HEIGHT - height, WIDTH, height)];
  }
  if (code >= 0x2800 && code <= 0x28ff)
    return DOTS.flatMap(([x, y], bit) => (code & (1 << bit) ? box(1 + 4 * x, 1 + 4.25 * y, 2, 2) : []));
  return { '▌': [box(0, 0, MID_X, HEIGHT)], '━': [box(0, MID_Y - 1.5, WIDTH, 3)] }[character];
}

function colourOf(index) {
  const levels =
    index >= 232
      ? Array(3).fill(8 + 10 * (index - 232))
      : [36, 6, 1].map((unit) => [0, 95, 135, 175, 215, 255][Math.floor((index - 16) / unit) % 6]);
  return `#${levels.map((level) => level.toString(16).padStart(2, '0')).join('')}`;
}

export function svgOf({ terminal: { cols, rows, buffer } }, title) {
  // Each holds what is drawn in one way, by the attributes that say how.
  const [backs, shapes, texts] = [new Map(), new Map(), new Map()];
  const add = (groups, attributes, part) => groups.set(attributes, [...(groups.get(attributes) ?? []), part]);
  for (let row = 0; row < rows; row++)
    for (let column = 0; column < cols; column++) {
      const cell = buffer.active.getLine(row).getCell(column);
      const colours = [
        cell.isFgDefault() ? DEFAULTS.fg : colourOf(cell.getFgColor()),
        cell.isBgDefault() ? DEFAULTS.bg : colourOf(cell.getBgColor()),
      ];
      const [fg, bg] = cell.isInverse() ? colours.reverse() : colours;
      const [x, y, character] = [MARGIN + column * WIDTH, MARGIN + row * HEIGHT, cell.getChars().trim()];
      const [corner, width] = [`M${x} ${y}`, cell.getWidth() * WIDTH];
      if (bg !== DEFAULTS.bg && width > 0) add(backs, `fill="${bg}"`, corner + box(0, 0, width, HEIGHT));
      if (!character) continue;
      const areas = character === '░' ? [box(0, 0, WIDTH, HEIGHT)] : areasOf(character);
      if (LINES[character]) add(shapes, `fill="none" stroke="${fg}"`, corner + LINES[character]);
      else if (areas)
        add(shapes, `fill="${fg}"${character === '░' ? ' opacity=".3"' : ''}`, areas.map((it) => corner + it).join(''));
      else
        add(texts, `y="${y + 13}" fill="${fg}"${cell.isBold() ? ' font-weight="bold"' : ''}`, [
          x + width / 2,
          character,
        ]);
    }
  const paths = [...backs, ...shapes].map(([attributes, parts]) => `<path ${attributes} d="${parts.join('')}"/>`);
  const words = [...texts].map(([attributes, parts]) => {
    const text = parts.map(([, character]) => character).join('');
    const escaped = text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
    return `<text x="${parts.map(([x]) => x).join(' ')}" ${attributes}>${escaped}</text>`;
  });
  const [width, height] = [cols * WIDTH + 2 * MARGIN, rows * HEIGHT + 2 * MARGIN];
  const font =
    'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" font-size="13.3" text-anchor="middle" style="font-variant-ligatures:none"';
  return `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${width} ${height}" width="${width}" height="${height}" ${font}>
<title>${title}</title><rect width="100%" height="100%" rx="8" fill="${DEFAULTS.bg}"/>
${[...paths, ...words].join('\n')}
</svg>
`;
}
