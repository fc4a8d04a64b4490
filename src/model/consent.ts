import path from 'node:path';
import { listOf } from '../base/fields';
import { readVersioned, writeVersioned } from '../base/files';
import { otherHolderOf } from '../store/home/hold';
import { CONSENTS, dataDir, locateSession, type SessionRef } from '../store/home/layout';
import { withLog } from '../store/home/log';
import { addressOf, type Provider } from './provider';

type Recipient = Pick<Provider, 'baseUrl'>;

const VERSION = 1;

const fileInSession = (ref: SessionRef) => path.join(ref.dir, CONSENTS);
/** For a session that may not be written to: one with no folder, or one that another process has. */
const fileInHome = (ref: SessionRef) => path.join(dataDir(ref.home), 'providers', `${ref.id}.json`);

const addressesIn = (file: string) => listOf(readVersioned<{ addresses: unknown }>(file, VERSION)?.addresses);

const isRecorded = (ref: SessionRef, provider: Recipient) =>
  [fileInSession(ref), fileInHome(ref)].some((file) => addressesIn(file).includes(addressOf(provider)));

const hasHistory = (ref: SessionRef) =>
  withLog(ref.log, (log) => {
    for (const { kind } of log.entries())
      if (['prompt', 'reply', 'callEnd', 'compactionEnd'].includes(kind)) return true;
    return false;
  });

/** Whether to ask before this session's history goes to the provider. Copilot does not log which provider ran a session. */
export const needsConsent = (ref: SessionRef, provider: Recipient): boolean =>
  !isRecorded(ref, provider) && hasHistory(ref);

/** Call it when the user agrees, and also before the provider runs a session's first turn. */
export function recordConsent(ref: SessionRef, provider: Recipient): void {
  if (isRecorded(ref, provider)) return;
  const isWritable = locateSession(ref.home, ref.id)?.flat === false && otherHolderOf(ref) === undefined;
  const file = isWritable ? fileInSession(ref) : fileInHome(ref);
  writeVersioned(file, VERSION, { addresses: [...addressesIn(file), addressOf(provider)] });
}
