import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ifExists } from '../../../base/errors';
import { fieldsOf, textOf } from '../../../base/fields';
import { writePrivate } from '../../../base/files';
import { recordsContaining } from '../../../events/decode';
import type { Attachment } from '../../../events/entry';
import { baseName } from '../../../events/paths';
import type { SessionRef } from '../../../store/home/layout';
import type { Log } from '../../../store/home/log';
import { filesDir } from '../../../store/home/notes';
import type { PromptImage } from '../../engine';

export type Image = Omit<PromptImage, 'path'>;

const SAVED_NAME = /^image-[0-9a-f]{16}\.(png|jpeg|gif|webp)$/;

/** Keeps a copy with the session, so that the history stays as it was when the original changes. */
export function saveImage(ref: SessionRef, { mimeType, base64 }: Image): string {
  const hash = createHash('sha256').update(base64).digest('hex').slice(0, 16);
  const file = path.join(filesDir(ref), `image-${hash}.${mimeType.replace('image/', '')}`);
  if (!fs.existsSync(file)) writePrivate(file, Buffer.from(base64, 'base64'));
  return file;
}

function loggedImage(log: Log, assetId: string): Image | undefined {
  for (const { event } of recordsContaining(log, assetId)) {
    const { mimeType, data } = fieldsOf(event?.data);
    if (event?.type === 'session.binary_asset' && textOf(mimeType).startsWith('image/'))
      return { mimeType: textOf(mimeType), base64: textOf(data) };
  }
  return undefined;
}

/** An image of an earlier prompt, from the log or the session's own copy. A path in a log is not followed anywhere else. */
export function readImage(ref: SessionRef, log: Log, { assetId, path: logged = '' }: Attachment): Image | undefined {
  if (assetId) return loggedImage(log, assetId);
  const [name, type] = SAVED_NAME.exec(baseName(logged)) ?? [];
  const base64 = name && ifExists(() => fs.readFileSync(path.join(filesDir(ref), name), 'base64'));
  return base64 ? { mimeType: `image/${type}`, base64 } : undefined;
}
