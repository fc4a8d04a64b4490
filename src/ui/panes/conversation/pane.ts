import type { Environment } from '../../../base/environment';
import { formatDuration } from '../../../base/text/format';
import type { Marked } from '../../../base/text/roles';
import { ellipsize } from '../../../base/text/width';
import { statusOf } from '../../../store/catalog/summary';
import { sessionsDir } from '../../../store/home/layout';
import type { BoxContent } from '../../screen/boxes';
import type { Size } from '../../screen/screen';
import type { OpenSession } from '../../session/open-session';
import { CURSOR_BAR, indented } from '../../text/list-rows';
import { highlighted, type Row, rowOf, space } from '../../text/row';
import { FAR } from '../../text/scroll';
import { placeText, STATUS_LOOKS } from '../../text/status';
import { wrap } from '../../text/wrap';
import type { GaugeNeeds } from '../context/figures';
import { gaugeSummary } from '../context/figures';
import type { Pane } from '../pane';
import type { Picker } from '../sessions/picker';
import type { Needs as ActionNeeds } from './actions';
import type { Conversation } from './conversation';
import { conversationKeys } from './keys';

interface Needs extends ActionNeeds, GaugeNeeds {
  environment: Environment;
  picker: Picker;
}

const WHEEL_ROWS = 3;

function noSessionText({ picker, environment }: Needs): Marked[] {
  const { listing, filter } = picker;
  if (listing.remaining > 0 || !picker.isSettled) return [];
  if (listing.total > 0 && listing.emptyCount < listing.sessionCount)
    return [
      [
        'Each launch of Copilot leaves a session, also when nothing was asked. Enter lists them, and x moves them all to the trash.',
        'muted',
      ],
    ];
  if (filter.query)
    return [
      ['No name, first prompt, repository, branch, folder or id matches.\n\n', 'muted'],
      ['f', 'key'],
      [' finds text inside all sessions.'],
    ];
  if (filter.onlyHere)
    return [[`No session was run in ${environment.cwd}.\n\n`, 'muted'], ['a', 'key'], [' shows all folders.']];
  return [
    ['No sessions yet\n\n', 'heading'],
    ['ctxdeck looked in\n', 'muted'],
    [`${sessionsDir(environment.home)}\n\n`],
    ['n', 'key'],
    [' starts a session here.\n'],
    ['copilot', 'key'],
    [' in another terminal shows up at once.\n'],
    ['ctxdeck --home DIR', 'key'],
    [' reads another Copilot home.\n'],
    ['ctxdeck demo', 'key'],
    [' shows the dashboard at work.'],
  ];
}

const titleOf = ({ name, summary }: OpenSession, width: number): Row =>
  rowOf(
    [ellipsize(name, Math.max(30, width >> 1)), 'title'],
    [summary && placeText(summary, width < 90) ? ` · ${placeText(summary, width < 90)}` : '', 'muted'],
  );

/** A running turn shows its time. */
function stateOf({ summary, index }: OpenSession): Row {
  if (!summary) return [];
  const { mark, word, role } = STATUS_LOOKS[statusOf(summary)];
  const since = statusOf(summary) === 'working' && index.view?.facts.promptedAt;
  return rowOf([
    word === 'closed' ? word : `${mark} ${word}${since ? ` ${formatDuration(Date.now() - since)}` : ''}`,
    role,
  ]);
}

function positionOf(session: OpenSession): Row {
  const { conversation, index } = session;
  const turn = session.turnAt(conversation.offset);
  const where =
    turn === undefined
      ? `indexing ${Math.floor(index.progress * 100)}%`
      : `turn ${turn}/${index.view?.turnOffsets.length}`;
  return rowOf(
    [conversation.search ? `/${conversation.search.query} · ` : '', 'key'],
    [conversation.transcript.filter ? 'prompts and answers · ' : '', 'key'],
    [where, 'muted'],
    [conversation.isFollowing ? '' : ' ↓', 'warning'],
  );
}

function contentOf(needs: Needs, { width, height }: Size): BoxContent {
  const { viewer, picker, focus, prompting, shell } = needs;
  const { session } = viewer;
  const message = (text: Marked[]) => [[], ...indented(wrap(text, width - 2))];
  if (!session)
    return { title: rowOf(['ctxdeck', 'title']), rows: picker.selected?.summary ? [] : message(noSessionText(needs)) };
  const view = viewer.blockView(width - 2, height, prompting.state?.outputs);
  // A match may be anywhere.
  if (!session.settle(view, prompting.overlay, viewer.isBrief && !session.conversation.search)) shell.requestPaint();
  const { blocks, top, selected, search, transcript } = session.conversation;
  const cursorAt = focus.pane === 'conversation' ? selected : -1;
  const drawn = view
    .rowsFrom(blocks, top)
    .map(({ row, index }) => [index === cursorAt ? CURSOR_BAR : space(1), ...highlighted(row, search?.terms)]);
  const blank = transcript.isLoading || transcript.hasEarlier ? 'Reading a long record…' : 'No prompt yet.';
  const rows = blocks.length === 0 ? message([[blank, 'muted']]) : drawn;
  const warning = session.warning && rowOf([`! ${session.warning}`, 'warning']);
  return {
    title: titleOf(session, width),
    status: stateOf(session),
    rows: session.failure ? message([[session.failure, 'error']]) : rows,
    foot: warning || (focus.inSight.has('context') ? [] : gaugeSummary(needs, session)),
    note: positionOf(session),
  };
}

function move(conversation: Conversation, steps: number): void {
  if (steps >= FAR) conversation.follow();
  else if (steps <= -FAR) conversation.jumpTo(0);
  else if (steps === 1 || steps === -1) conversation.step(steps);
  else conversation.scroll(steps);
}

/** A second click on a block folds or unfolds it. */
function click(conversation: Conversation, row: number, wasFocused: boolean): void {
  const block = conversation.blockAtRow(row);
  if (block === undefined) return;
  const isSecond = wasFocused && conversation.selected === block;
  conversation.select(block);
  if (isSecond && conversation.selectedBlock?.isOpen !== undefined) conversation.toggleFold();
}

export function conversationPane(needs: Needs): Pane {
  const { viewer } = needs;
  return {
    name: 'conversation',
    column: 'centre',
    scopes: { conversation: 'Conversation' },
    commands: conversationKeys(needs),
    draw: (box) => box.show(contentOf(needs, box.inside)),
    move: (steps) => viewer.session && move(viewer.session.conversation, steps),
    pageRows: () => viewer.session?.conversation.pageRows ?? 1,
    wheel: (direction) => viewer.session?.conversation.scroll(direction * WHEEL_ROWS),
    click: (row, wasFocused) => viewer.session && row >= 0 && click(viewer.session.conversation, row, wasFocused),
    afterKeys: () => viewer.session?.readAhead(),
  };
}
