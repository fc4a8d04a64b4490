import type { Marked } from '../../../base/text/roles';
import { statusOf } from '../../../store/catalog/summary';
import { sessionsDir } from '../../../store/home/layout';
import type { App } from '../../app';
import type { OpenSession } from '../../session/open-session';
import { type BoxContent, CURSOR_BAR, indented, type Size } from '../../text/box';
import type { BlockPainter } from '../../text/painter';
import { highlighted, type Row, rowOf, space, truncate, widthOf } from '../../text/row';
import { STATUS_LOOKS } from '../../text/status';
import { wrap } from '../../text/wrap';
import { gaugeSummary } from '../context/rows';
import { placeText } from '../sessions/rows';

function noSessionText({ picker, environment }: App): Marked[] {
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

function titleOf({ name, summary }: OpenSession, width: number): Row {
  const look = summary && STATUS_LOOKS[statusOf(summary)];
  const status = look
    ? rowOf([' · ', 'muted'], [look.word === 'closed' ? look.word : `${look.mark} ${look.word}`, look.role])
    : [];
  const title = truncate(rowOf([name, 'title']), width - 2 - widthOf(status));
  const place = summary && placeText(summary, width < 90);
  const room = width - 2 - widthOf(title) - widthOf(status);
  return [...title, ...(place && room > 12 ? truncate(rowOf([` · ${place}`, 'muted']), room) : []), ...status];
}

function positionOf(session: OpenSession): Row {
  const { conversation, index } = session;
  const turn = session.turnAt(conversation.offset);
  const where =
    turn === undefined
      ? `indexing ${Math.floor(index.progress * 100)}%`
      : `turn ${turn}/${index.view?.turnOffsets.length}`;
  return rowOf(
    [conversation.query ? `/${conversation.query} · ` : '', 'key'],
    [where, 'muted'],
    [conversation.isFollowing ? '' : ' ↓', 'warning'],
  );
}

export function conversationBox(app: App, { width }: Size, painter: BlockPainter, showsGauge: boolean): BoxContent {
  const { session } = app;
  const message = (text: Marked[]) => [[], ...indented(wrap(text, width - 2))];
  if (!session)
    return {
      title: rowOf(['ctxdeck', 'title']),
      rows: app.picker.selected?.summary ? [] : message(noSessionText(app)),
    };
  const { blocks, top, selected, query, transcript } = session.conversation;
  const isFocused = app.focus === 'conversation';
  const drawn = painter
    .rowsFrom(blocks, top)
    .map(({ row, index }) => [isFocused && index === selected ? CURSOR_BAR : space(1), ...highlighted(row, [query])]);
  const isBlank = blocks.length === 0;
  const blank = transcript.isLoading || transcript.hasEarlier ? 'Reading a long record…' : 'No prompt yet.';
  const warning = session.warning && rowOf([`! ${session.warning}`, 'warning']);
  return {
    title: titleOf(session, width),
    rows: session.failure ? message([[session.failure, 'error']]) : isBlank ? message([[blank, 'muted']]) : drawn,
    foot: warning || (showsGauge ? gaugeSummary(app, session) : []),
    note: positionOf(session),
  };
}
