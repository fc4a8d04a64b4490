import { listSome, plural } from '../base/text/format';
import { type Restored, remarksOn } from '../store/journal/restore';
import type { RewindPlan, Rewound } from './plan';

const counted = (...parts: [number, string][]) =>
  parts.flatMap(([count, noun]) => (count > 0 ? plural(count, noun) : [])).join(' and ');

const leftAlone = ({ left }: Pick<Rewound, 'left'>) =>
  left.length > 0 ? ` Left alone: ${listSome(left.map(({ name, why }) => `${name} (${why})`))}.` : '';

/** Completes "it was…" in the journal. */
export const labelOf = ({ turn, turns, restored, folders }: Rewound): string =>
  `rewound to before turn ${turn}: ${counted([turns, 'turn'], [restored.length, 'file'], [restored.length > 0 ? 0 : folders, 'folder'])}`;

/** What a rewind of the conversation would remove, and what goes back with it. */
export const describeCut = ({ turn, turns, checkpoints, remarks }: RewindPlan): string =>
  [
    `Going back to before turn ${turn} removes ${counted([turns, 'turn'], [checkpoints.length, 'checkpoint'])}.`,
    ...remarks,
  ].join(' ');

export function describeRewound(rewound: Rewound): string {
  const { turn, turns, checkpoints, restored, setAside, folders } = rewound;
  const files = restored.length - setAside;
  const parts = [
    turns > 0 && `removed ${counted([turns, 'turn'], [checkpoints, 'checkpoint'])}`,
    files + folders > 0 && `put back ${files > 0 ? plural(files, 'file') : plural(folders, 'folder')}`,
    setAside > 0 && `saved ${plural(setAside, 'earlier version')} among the session's files`,
  ];
  return `Went back to before turn ${turn}: ${parts.filter(Boolean).join(', and ')}.${leftAlone(rewound)}`;
}

export const describeNothingDone = (rewound: Pick<Rewound, 'turn' | 'left'>): string =>
  `There is nothing to undo: no file goes back to before turn ${rewound.turn}.${leftAlone(rewound)}`;

export const describeRedone = (restored: Restored): string =>
  [`Took the rewind back (the session was ${restored.entry.label}).`, ...remarksOn(restored)].join(' ');
