import fs from 'node:fs';
import type { Environment } from '../../../base/environment';
import { UserError } from '../../../base/errors';
import { decodeText } from '../../../base/text/decode';
import { fold } from '../../../base/text/fold';
import { statQuietly } from '../../../store/home/stamp';
import type { Needs as RewindNeeds } from '../../actions/rewind';
import { printable } from '../../text/row';
import type { ChronicleItem } from '../chronicle/list';
import { chronicleOf } from '../chronicle/list';
import type { DiffReader } from './reader';

export interface Needs extends RewindNeeds {
  environment: Environment;
  /** That of the shown session, brought to the chronicle's selection. */
  reader(): DiffReader;
}

async function ready({ reader }: Needs): Promise<DiffReader> {
  await reader().loaded;
  return reader();
}

async function hunkAtCursor(needs: Needs) {
  const { hunk, line, review } = await ready(needs);
  if (!hunk || !line || !review) throw new UserError('There is no changed line here.');
  const changed = line.kind === 'code' ? line : review.lines.slice(hunk.from, hunk.to).find(({ turn }) => turn);
  return { hunk, line: changed ?? line, review };
}

async function stepFile(needs: Needs, direction: 1 | -1): Promise<DiffReader | undefined> {
  const { items, position } = chronicleOf(needs.viewer.current);
  const isNext = (item: ChronicleItem, at: number) => item.kind === 'file' && (at - position.index) * direction > 0;
  const next = direction > 0 ? items.findIndex(isNext) : items.findLastIndex(isNext);
  if (next < 0) return void needs.status.say(`This is the ${direction > 0 ? 'last' : 'first'} change.`, 'muted');
  position.index = next;
  return ready(needs);
}

/** Past a file's last hunk comes the next file. */
async function stepHunk(needs: Needs, direction: 1 | -1): Promise<void> {
  let reader: DiffReader | undefined = await ready(needs);
  let hunk = reader.review?.hunks[(reader.line?.hunk ?? 0) + direction];
  if (!hunk) {
    reader = await stepFile(needs, direction);
    hunk = direction < 0 ? reader?.review?.hunks.at(-1) : undefined;
  }
  if (hunk) reader?.goTo(hunk.from, 0);
}

export const nextHunk = (needs: Needs) => stepHunk(needs, 1);
export const previousHunk = (needs: Needs) => stepHunk(needs, -1);
export const nextFile = (needs: Needs) => stepFile(needs, 1);
export const previousFile = (needs: Needs) => stepFile(needs, -1);

async function stepMatch(needs: Needs, direction: 1 | -1): Promise<void> {
  const reader = await ready(needs);
  const wanted = fold(reader.query);
  const matches = (reader.review?.lines ?? []).flatMap(({ kind, text }, at) =>
    kind === 'code' && fold(text).includes(wanted) ? at : [],
  );
  const ahead = direction > 0 ? matches.find((at) => at > reader.cursor) : matches.findLast((at) => at < reader.cursor);
  const found = ahead ?? matches.at(direction > 0 ? 0 : -1);
  if (found === undefined) return needs.status.say(`"${reader.query}" is not in this diff.`, 'warning');
  reader.goTo(found, reader.pageRows >> 1);
}

export async function find(needs: Needs): Promise<void> {
  const query = (await needs.dialogs.askText('Search this diff', 'text in its lines'))?.trim();
  if (!query) return;
  needs.reader().query = query;
  await stepMatch(needs, 1);
}

export const nextMatch = (needs: Needs) => stepMatch(needs, 1);
export const previousMatch = (needs: Needs) => stepMatch(needs, -1);

export async function copyHunk(needs: Needs): Promise<void> {
  await needs.shell.copy((await hunkAtCursor(needs)).hunk.text);
  needs.status.say('Copied the hunk.');
}

export async function copyAll(needs: Needs): Promise<void> {
  const { thread, ref } = needs.viewer.current;
  await needs.shell.copy(await thread().call('unifiedDiff', ref, (await ready(needs)).scope ?? {}));
  needs.status.say('Copied the diff.');
}

/** Goes to the call that made the line or, if no call shows it, to the start of its turn. */
export async function goToMaker(needs: Needs): Promise<void> {
  const { hunk, line } = await hunkAtCursor(needs);
  const { thread, ref } = needs.viewer.current;
  const offset = await thread().call(
    'makerOf',
    ref,
    { path: hunk.path, turn: line.turn ?? hunk.turns.at(-1) },
    line.text.trim(),
  );
  needs.viewer.goTo(offset);
}

export async function openEditor(needs: Needs): Promise<void> {
  const { hunk, line } = await hunkAtCursor(needs);
  if (!statQuietly(hunk.path)?.isFile()) throw new UserError(`${hunk.path} is not on this disk any more.`);
  // Later changes may have moved the line.
  const logged = line.after ?? 1;
  const same = line.mark === '-' || !line.text.trim() ? [] : decodeText(fs.readFileSync(hunk.path)).split('\n');
  const numbers = same.flatMap((text, at) => (printable(text).trim() === line.text.trim() ? at + 1 : []));
  const [nearest = logged] = numbers.sort((a, b) => Math.abs(a - logged) - Math.abs(b - logged));
  const { runEditor } = await import('../../../base/editor');
  await needs.shell.suspend(() => runEditor(needs.environment, hunk.path, nearest));
}

export async function revert(needs: Needs): Promise<void> {
  const { scope, hunk } = await ready(needs);
  const file = scope?.path ?? hunk?.path;
  if (!file) throw new UserError('Select a file first.');
  await (await import('../../actions/rewind')).revertFile(needs, file, scope?.turn);
}
