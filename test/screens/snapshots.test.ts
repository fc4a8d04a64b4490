import { expect, test } from 'vitest';
import { dashboard, KEYS } from '../support/dashboard';
import { openCommand, prompt, setTimes } from '../support/events';
import { sandbox } from '../support/sandbox';

const NOW = Date.parse('2027-01-04T09:00:00Z');
const PAGES = { dark: { fg: [215, 218, 224], bg: [27, 29, 35] }, light: { fg: [34, 34, 34], bg: [250, 250, 250] } };
const REPORTS = { dark: '\x1b]11;rgb:1b1b/1d1d/2323\x07', light: '\x1b]11;rgb:fafa/fafa/fafa\x1b\\' };

const rgbOf = (colour) =>
  colour >= 232
    ? Array(3).fill(8 + 10 * (colour - 232))
    : [36, 6, 1].map((unit) => [0, 95, 135, 175, 215, 255][Math.floor((colour - 16) / unit) % 6]);
const luminanceOf = (rgb) =>
  [0.2126, 0.7152, 0.0722].reduce((sum, weight, at) => sum + weight * ((rgb[at] / 255 + 0.055) / 1.055) ** 2.4, 0.05);

/** The letters and digits whose contrast on this page is under `least` to 1. */
function faintText({ terminal }, page, least) {
  let faint = '';
  for (let y = 0; y < terminal.rows; y++)
    for (let x = 0; x < terminal.cols; x++) {
      const cell = terminal.buffer.active.getLine(y).getCell(x);
      const [fg, bg] = [
        cell.isFgDefault() ? page.fg : rgbOf(cell.getFgColor()),
        cell.isBgDefault() ? page.bg : rgbOf(cell.getBgColor()),
      ].map(luminanceOf);
      if (/[\p{L}\p{N}]/u.test(cell.getChars()) && Math.max(fg / bg, bg / fg) < least) faint += cell.getChars();
    }
  return faint;
}

/** With a recorded figure, the list shows the same size before and after the session is indexed. */
const EARLIER_RUN = {
  type: 'session.shutdown',
  data: { currentTokens: 32_003, systemTokens: 5000, toolDefinitionsTokens: 7000, conversationTokens: 20_000 },
};

function store() {
  const box = sandbox();
  box.setClock(new Date(NOW).toISOString());
  for (const name of ['1.0.102-attachments-cjk', '1.0.102-permissions', '1.0.102-compaction', '1.0.102-tools'])
    box.addRecorded(name);
  const id = '00000000-0000-4000-8000-000000000001';
  const waiting = box.addSession(
    [EARLIER_RUN, prompt('Publish it'), ...openCommand('npm publish', 'Publish the package', true)],
    {
      id,
      name: 'release',
      // No other session here records its limit, so its share does not depend on which is indexed first.
      model: 'gpt-4o',
      cwd: '/home/dev/web',
    },
  );
  setTimes(waiting, NOW - 10.01 * 60_000);
  box.lockByOther(waiting);
  return box;
}

/** The keys that lead to each screen from the one before, and what shows that it is whole. */
const SCREENS = [
  ['sessions', '', /today[\s\S]*waiting for permission[^$]*turn 1\/1/],
  ['table', 'z', (text) => text.match(/k tok/g)?.length === 5 && !/ {2}… /.test(text)],
  ['conversation', `z:resume 2783da1b${KEYS.enter}${KEYS.shiftTab}`, /3 files[^$]*answers only/],
  ['diff', `D${KEYS.down}`, /hunk 1\//],
  ['context', `${KEYS.shiftTab}z`, /Heaviest in the window/],
  ['search', 'zfcalc', / hits? /],
  ['dialog', `${KEYS.escape}r`, /to what\?/],
  ['help', `${KEYS.escape}?`, /Keys and commands/],
  ['usage', `${KEYS.escape}$`, (text) => text.includes('Repository') && !text.includes('counting')],
];

const isLoaded = (text) =>
  !/loading…|Counting…|Reading…|Indexing…|indexing \d|searching…|so far…|… turns|╭ [0-9a-f]{8} |turn \d+ · [\d-]+ [\d:]+ │/.test(
    text,
  );
const settled = async (screen) => {
  for (let before = ''; before !== screen.text; await new Promise((resolve) => setTimeout(resolve, 150)))
    before = screen.text;
};

test.for([
  [80, 24, undefined],
  [120, 35, 'dark'],
  [200, 50, 'light'],
])('each screen at %i×%i, where the terminal reports the background %s', async ([cols, rows, background]) => {
  const screen = await dashboard(store(), [], { cols, rows });
  if (background) await screen.press(REPORTS[background]).waitFor(() => screen.cellAt('ctxdeck').getFgColor() !== 134);
  const frames = [];
  for (const [name, keys, sign] of SCREENS) {
    screen.press(keys);
    await screen.waitFor((text) => isLoaded(text) && (typeof sign === 'function' ? sign(text) : sign.test(text)));
    await settled(screen);
    frames.push(`# ${name}\n${screen.text}`);
    // What lies under a dialog is meant to be faint.
    const pages = background ? [PAGES[background]] : Object.values(PAGES);
    if (!['dialog', 'help'].includes(name))
      for (const page of pages) expect(faintText(screen, page, 2.4), name).toBe('');
  }
  await expect(`${frames.join('\n\n')}\n`).toMatchFileSnapshot(`snapshots/${cols}x${rows}.txt`);
});
