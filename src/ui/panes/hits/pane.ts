import { termsOf } from '../../../base/text/fold';
import { formatAge } from '../../../base/text/format';
import { takeColumns, textWidth } from '../../../base/text/width';
import { parseQuery } from '../../../search/query';
import type { Hit } from '../../../search/searcher';
import type { Focus } from '../../focus';
import type { BoxContent } from '../../screen/boxes';
import type { Size } from '../../screen/screen';
import { inputRow } from '../../text/input-row';
import type { ListedRow } from '../../text/list-rows';
import { groupedRows, indented } from '../../text/list-rows';
import type { Row } from '../../text/row';
import { fill, highlighted, piece, rowOf, spread } from '../../text/row';
import { wrap } from '../../text/wrap';
import type { Pane } from '../pane';
import type { Hits } from './hits';

interface Needs {
  hits: Hits;
  focus: Focus;
}

const HINT =
  'Words match in any order, and "quotes" make a phrase.\n\nFilters: repo:api branch:main since:2w file:src/auth.ts';
/** The text box, and the rule under it. */
const HEAD_ROWS = 2;

/** The excerpt begins so that its first match is in sight. */
function hitRow({ turn, excerpt, range }: Hit, terms: readonly string[], width: number): Row {
  const lead = width >> 2;
  const isLate = textWidth(excerpt.slice(0, range.start)) > lead + 1 && textWidth(excerpt) > width - 5;
  const before = takeColumns([...excerpt.slice(0, range.start)].reverse().join(''), lead).length;
  const shown = isLate ? `…${excerpt.slice(range.start - before)}` : excerpt;
  return [piece(`${turn} `.padStart(4), 'muted'), ...highlighted([piece(shown)], terms)];
}

function contentOf({ hits }: Needs, { width, height }: Size): BoxContent & { lines: ListedRow[] } {
  const { items, position, hasTools, note, whenEmpty } = hits;
  const input = inputRow(hits.input, width - 4, 'words to find');
  const terms = items.length > 0 ? termsOf(parseQuery(hits.input.text).text) : [];
  const lines = groupedRows(position, { width, height: height - HEAD_ROWS }, true, {
    count: items.length,
    itemAt: (index) => items[index],
    groupOf: ({ id, isPhrase }) => `${id} ${isPhrase}`,
    headingOf: (_, { name, updatedAt }) =>
      spread(rowOf([name, 'tool']), rowOf([formatAge(updatedAt, Date.now()), 'muted']), width - 2),
    heightOf: () => 1,
    rowsOf: (hit) => [hitRow(hit, terms, width - 2)],
  });
  const blank = indented(wrap([[hits.input.text.trim() ? whenEmpty : HINT, 'muted']], width - 2));
  return {
    lines,
    title: rowOf(['Find in all sessions', 'title'], [hasTools ? ' · tools too' : '', 'muted']),
    rows: [
      [piece(' ❯ ', 'prompt'), ...input.row],
      [fill('─', width, 'border')],
      ...(items.length > 0 ? lines.map(({ row }) => row) : blank),
    ],
    foot: rowOf([note, 'muted']),
    note: rowOf([items.length > 0 ? `${position.index + 1}/${items.length}` : '', 'muted']),
    caret: { x: 3 + input.caret, y: 0 },
  };
}

export function hitsPane(needs: Needs): Pane {
  const { hits, focus } = needs;
  const move = (steps: number) => hits.position.moveTo(hits.position.index + steps, hits.items.length);
  const toggleTools = () => {
    hits.hasTools = !hits.hasTools;
    hits.search();
  };
  let shown: ListedRow[] = [];
  const scope = 'hits';
  return {
    name: scope,
    column: 'left',
    standsIn: { for: ['sessions', 'prompt', 'context', 'chronicle'], isHere: () => focus.pane === 'hits' },
    width: (screen) => Math.min(90, Math.round(0.45 * screen)),
    scopes: { hits: 'Find in all sessions' },
    commands: [
      {
        scope: 'panes',
        keys: ['f'],
        slash: 'search [TEXT]',
        label: 'find text',
        description: 'Find text in all sessions',
        run: (given) => hits.open(given),
      },
      {
        scope,
        keys: ['enter', 'tab'],
        label: 'open',
        description: 'Open the session at the hit',
        run: () => hits.goToSelected(),
      },
      { scope, keys: ['up', 'ctrl+p'], description: 'The hit before', run: () => move(-1) },
      { scope, keys: ['down', 'ctrl+n'], description: 'The next hit', run: () => move(1) },
      { scope, keys: ['pageup'], description: 'A page up', run: () => move(-hits.position.visible) },
      { scope, keys: ['pagedown'], description: 'A page down', run: () => move(hits.position.visible) },
      {
        scope,
        keys: ['ctrl+t'],
        label: () => (hits.hasTools ? 'messages only' : 'tools too'),
        description: 'Also search the input and output of tools, or not',
        run: toggleTools,
      },
      {
        scope,
        keys: ['escape', 'ctrl+c'],
        label: 'close',
        description: 'Back to where you were',
        run: () => hits.close(),
      },
    ],
    beforeFrame: () => focus.pane === 'hits' && hits.preview(),
    draw(box) {
      const content = contentOf(needs, box.inside);
      shown = content.lines;
      box.show(content);
    },
    move,
    click: (row) => move((shown[row - HEAD_ROWS]?.index ?? hits.position.index) - hits.position.index),
    textBox: () => ({ scope, editor: hits.input, onInput: () => hits.search() }),
  };
}
