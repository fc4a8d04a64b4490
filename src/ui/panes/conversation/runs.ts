import { plural } from '../../../base/text/format';
import { fileOperationOf, filesNamedBy, hasFailed, isLookup } from '../../../events/calls';
import { baseName } from '../../../events/paths';
import type { Block } from '../../text/blocks';
import { weightText } from '../../text/call-rows';

/** A block whose contents are only worked out if it is open. */
export interface Fold {
  block: Block;
  contents?(): Fold[];
}

/** One row stands for at most this much of the log, so that a screen never needs all of it. */
export const RUN_BYTES = 500_000;

const lookupIn = ({ block }: Fold) =>
  block.kind === 'call' && block.result && block.call && isLookup(block.call) ? block : undefined;
/** It does not part two reads. */
const isAside = ({ block }: Fold) =>
  block.tag === 'reasoning' || (block.kind === 'call' && block.call?.name === 'report_intent');
const stretchOf = ({ block }: Fold) => Math.floor((block.entries[0]?.offset ?? 0) / RUN_BYTES);

function runOf(members: Fold[]): Fold {
  const calls = members.flatMap((fold) => lookupIn(fold) ?? []);
  const results = calls.flatMap(({ result }) => result ?? []);
  const read = calls.flatMap(({ call }) =>
    call && fileOperationOf(call) ? baseName(filesNamedBy(call, '').join()) : [],
  );
  const searches = calls.length - read.length;
  const failures = results.filter(hasFailed).length;
  const counts = [
    read.length > 0 && plural(read.length, 'read'),
    searches > 0 && plural(searches, 'search', 'searches'),
  ];
  const { key, depth } = (members[0] as Fold).block;
  const block: Block = {
    kind: 'line',
    tag: 'run',
    mark: '',
    role: 'tool',
    text: counts.filter(Boolean).join(', '),
    detail: [...new Set(read)].join(', '),
    remark: [
      [failures > 0 ? `${failures} failed` : '', 'error'],
      [weightText(results), 'muted'],
    ],
    key: `run:${key}`,
    entries: members.flatMap(({ block }) => block.entries).sort((a, b) => a.offset - b.offset),
    depth,
  };
  return { block, contents: () => members };
}

/** Puts each run of finished reads and searches into one fold. */
export function withRuns(folds: readonly Fold[]): Fold[] {
  const joined: Fold[] = [];
  for (let at = 0; at < folds.length; ) {
    const first = folds[at] as Fold;
    let end = at + 1;
    for (let next = end; lookupIn(first) && next < folds.length; next++) {
      const fold = folds[next] as Fold;
      if (stretchOf(fold) !== stretchOf(first) || !(lookupIn(fold) || isAside(fold))) break;
      if (lookupIn(fold)) end = next + 1;
    }
    joined.push(end > at + 1 ? runOf(folds.slice(at, end)) : first);
    at = end;
  }
  return joined;
}
