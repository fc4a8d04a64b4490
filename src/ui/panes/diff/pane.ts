import type { Command } from '../../commands/command';
import { lazily } from '../../commands/command';
import type { Size } from '../../screen/screen';
import { type OpenSession, perSession } from '../../session/open-session';
import { CURSOR_BAR, indented } from '../../text/list-rows';
import { nameAndFolder } from '../../text/path-row';
import type { Row } from '../../text/row';
import { highlighted, piece, rowOf, space } from '../../text/row';
import { FAR } from '../../text/scroll';
import { lineCounts } from '../../text/status';
import { wrap } from '../../text/wrap';
import { chronicleOf } from '../chronicle/list';
import type { Pane } from '../pane';
import type { Needs as ActionNeeds } from './actions';
import { DiffReader } from './reader';

type Needs = Omit<ActionNeeds, 'reader'>;

const WHEEL_ROWS = 3;

function titleOf({ scope, review }: DiffReader, cwd: string): Row {
  const turn = scope?.turn === undefined ? '' : `turn ${scope.turn}`;
  const [name, folder] = scope?.path ? nameAndFolder(cwd, scope.path) : [turn && `Turn ${scope?.turn}`, ''];
  const joined =
    review && review.changes > 1
      ? review.isInOrder
        ? `${review.changes} edits in order`
        : `net of ${review.changes} edits`
      : '';
  const about = [scope?.path && turn, joined, folder].filter(Boolean);
  return rowOf([name || 'Diff', 'title'], [about.map((part) => ` · ${part}`).join(''), 'muted']);
}

function contentOf(reader: DiffReader, session: OpenSession, { width, height }: Size, isFocused: boolean) {
  const { review, line, hunk, query, failure } = reader;
  const shown = reader.rowsIn({ width: width - 2, height });
  const bar = isFocused ? CURSOR_BAR : piece('▌', 'border');
  const rows = shown.map(({ row, index }) => [index === reader.cursor ? bar : space(1), ...highlighted(row, [query])]);
  const turn = line?.turn ?? hunk?.turns.at(-1);
  const prompt = turn && review?.prompts[turn];
  return {
    shown,
    title: titleOf(reader, session.cwd),
    status: review && lineCounts(review.added, review.removed),
    rows: review ? rows : indented(wrap([failure ? [failure, 'error'] : ['Reading…', 'muted']], width - 2)),
    foot: prompt ? rowOf([`turn ${turn} ❯ `, 'muted'], [prompt, 'muted']) : [],
    note: rowOf(
      [query && `/${query} · `, 'key'],
      [hunk && line ? `hunk ${line.hunk + 1}/${review?.hunks.length}` : '', 'muted'],
    ),
  };
}

function keysOf(needs: ActionNeeds, isHere: () => boolean): Command[] {
  const { focus, status, reader } = needs;
  const actions = lazily(() => import('./actions'), needs);
  const isSearching = () => isHere() && reader().query !== '';
  const key = (keys: string[], label: string, description: string, run: () => unknown, when = isHere): Command => ({
    scope: 'review',
    keys,
    label,
    description,
    run,
    when,
  });
  return [
    key(['n'], 'next match', 'While searching: the next match', actions('nextMatch'), isSearching),
    key(['N'], '', 'While searching: the match before', actions('previousMatch'), isSearching),
    key(
      ['escape'],
      'end search',
      'While searching: end the search',
      () => Object.assign(reader(), { query: '' }),
      () => isSearching() && !status.job,
    ),
    key([']'], 'hunk', 'The next hunk', actions('nextHunk')),
    key(['['], '', 'The hunk before', actions('previousHunk')),
    key(['}'], 'file', 'The next file', actions('nextFile')),
    key(['{'], '', 'The file before', actions('previousFile')),
    key(['/'], 'search', 'Search the diff', actions('find')),
    key(['b'], 'its turn', 'Go to where the line was written, in the conversation', actions('goToMaker')),
    key(['e'], 'edit', 'Open the file at the line, in $VISUAL or $EDITOR', actions('openEditor')),
    key(['v'], 'revert', 'Revert the file to before a turn', actions('revert')),
    key(['y'], 'copy', 'Copy the hunk', actions('copyHunk')),
    key(['Y'], '', 'Copy the whole diff', actions('copyAll')),
    key(['pagedown', ' '], '', 'Scroll the diff down', () => reader().scroll(reader().pageRows)),
    key(['pageup'], '', 'Scroll the diff up', () => reader().scroll(-reader().pageRows)),
    key(
      ['escape', 'shift+tab', 'left', 'h'],
      'files',
      'In the diff: back to the files',
      () => focus.moveTo('chronicle'),
      () => focus.pane === 'diff' && !status.job,
    ),
  ];
}

/** While the chronicle has the focus, this shows its selection in place of the conversation. */
export function diffPane(needs: Needs): Pane {
  const { viewer, focus, shell } = needs;
  const readerOf = perSession((session) => new DiffReader(session, viewer.highlight, shell.requestPaint));
  const selection = () =>
    viewer.session && ['chronicle', 'diff'].includes(focus.pane) ? chronicleOf(viewer.session).diffScope : undefined;
  const isHere = () => selection() !== undefined;
  function reader(): DiffReader {
    const [own, selected] = [readerOf(viewer.current), selection()];
    if (selected) own.want(selected.scope, selected.version);
    return own;
  }
  let shown: { index: number }[] = [];
  return {
    name: 'diff',
    column: 'centre',
    standsIn: {
      get for() {
        return ['conversation', 'prompt', ...(focus.pane === 'diff' || shell.size.width < 145 ? ['sessions'] : [])];
      },
      isHere,
    },
    scopes: { review: 'Diff, from the chronicle or inside it' },
    keyScopes: ['review'],
    commands: keysOf({ ...needs, reader }, isHere),
    beforeFrame: () => focus.pane === 'diff' && !isHere() && focus.moveTo('chronicle'),
    draw(box) {
      const content = contentOf(reader(), viewer.current, box.inside, focus.pane === 'diff');
      shown = content.shown;
      box.show(content);
    },
    move: (steps) =>
      Math.abs(steps) === 1 || Math.abs(steps) >= FAR ? reader().goTo(reader().cursor + steps) : reader().scroll(steps),
    pageRows: () => reader().pageRows,
    wheel: (direction) => reader().scroll(direction * WHEEL_ROWS),
    click: (row) => shown[row] && reader().goTo(shown[row].index),
  };
}
