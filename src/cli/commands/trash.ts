import path from 'node:path';
import type { Environment } from '../../base/environment';
import { explain } from '../../base/errors';
import { formatBytes, formatDateTime, plural } from '../../base/text/format';
import { destroyEntries, diskUse, listTrash } from '../../sessions/trash';
import { type Blob, listBlobs, totalBytes } from '../../store/captures/blobs';
import { collectBlobs, unusedBlobs } from '../../store/captures/unused-blobs';
import { forgetDestroyedText } from '../../store/catalog/forget';
import { shortId } from '../../store/home/layout';
import { isInterrupted, type JournalEntry } from '../../store/journal/entries';
import type { CommonFlags, Invocation } from '../invocation';
import { withProgress } from '../operator';
import { confirm, report, table, warn } from '../output';

const remarkOn = (entry: JournalEntry) =>
  isInterrupted(entry) ? ' (interrupted)' : entry.state === 'restored' ? ' (since restored)' : '';

const INTERRUPTED = '`ctxdeck restore SESSION`, or the next change to that session, settles what was interrupted.';

function listingOf(entries: readonly JournalEntry[]) {
  const items = entries.map(({ sessionId, sessionName, action, label, state, time, dir }) => ({
    id: sessionId,
    name: sessionName,
    action,
    label,
    state,
    time: new Date(time).toISOString(),
    bytes: diskUse(dir),
  }));
  const bytes = items.reduce((sum, item) => sum + item.bytes, 0);
  const rows = entries.map((entry, at) => [
    shortId(entry.sessionId),
    formatDateTime(entry.time),
    formatBytes(items[at]?.bytes ?? 0),
    entry.sessionName,
    entry.label + remarkOn(entry),
  ]);
  const total = `${plural(entries.length, 'item')}, ${formatBytes(bytes)}.`;
  return { items, bytes, text: entries.length > 0 ? `${table(rows, [2])}\n\n${total}` : 'The trash is empty.' };
}

const sizeOf = (blobs: readonly Blob[]) =>
  `${plural(blobs.length, 'copy', 'copies')}, ${formatBytes(totalBytes(blobs))}`;

async function empty(environment: Environment, flags: CommonFlags): Promise<void> {
  const { home } = environment;
  const entries = listTrash(home).filter((entry) => !isInterrupted(entry));
  const { items, bytes, text } = listingOf(entries);
  const unused = unusedBlobs(home, new Set(entries.map(({ dir }) => dir)));
  const json = { destroyed: items, bytes, blobs: unused.length, blobBytes: totalBytes(unused) };
  const preview = unused.length > 0 ? `${text}\nFiles saved for undo that no session needs: ${sizeOf(unused)}.` : text;
  const needsYes = entries.length > 0 || unused.length > 0 || flags.dryRun;
  if (needsYes && !(await confirm(flags, { text: preview, json, question: 'Destroy all of this for good?' }))) return;
  const { keepingSpend } = await import('../../usage/trashed');
  const failure = await withProgress('Emptying the trash', () =>
    keepingSpend(home, entries, () => destroyEntries(home, entries)),
  );
  if (failure) warn(`What some of it cost has left the totals of \`ctxdeck usage\`. ${explain(failure)}`);
  const collected = collectBlobs(home);
  forgetDestroyedText(environment);
  const kept = listTrash(home);
  const outcome =
    kept.length > 0
      ? `Kept ${plural(kept.length, 'item')}: in use, or interrupted. ${INTERRUPTED}`
      : 'The trash is empty.';
  const index = path.join(home, 'session-store.db');
  await report(
    flags,
    { ...json, blobs: collected.length, blobBytes: totalBytes(collected), kept: kept.length },
    `${outcome}\nCopilot's own index, ${index}, keeps a copy of the turns that Copilot ran. ctxdeck does not change it.`,
  );
}

export async function trash({ environment, flags }: Invocation<{ empty?: boolean }>): Promise<void> {
  if (flags.empty) return empty(environment, flags);
  const { home } = environment;
  const entries = listTrash(home);
  const { items, text } = listingOf(entries);
  const blobs = listBlobs(home);
  const label = 'files saved for undo';
  const ofBlobs = {
    id: null,
    name: null,
    action: 'capture',
    label,
    state: 'kept',
    time: null,
    bytes: totalBytes(blobs),
  };
  const remarks = [
    entries.some(isInterrupted) && INTERRUPTED,
    blobs.length > 0 && `Files saved for undo: ${sizeOf(blobs)}. Each goes with the last session that needs it.`,
  ];
  await report(flags, blobs.length > 0 ? [...items, ofBlobs] : items, [text, ...remarks].filter(Boolean).join('\n'));
}
