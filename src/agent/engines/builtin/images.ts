import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { imageDimensionsFromData } from 'image-dimensions';
import { ifExists, UserError } from '../../../base/errors';
import { fieldsOf, textOf } from '../../../base/fields';
import { writePrivate } from '../../../base/files';
import { formatBytes, listSome } from '../../../base/text/format';
import { recordsContaining } from '../../../events/decode';
import type { Attachment } from '../../../events/entry';
import { baseName } from '../../../events/paths';
import type { Provider } from '../../../model/provider';
import type { SessionRef } from '../../../store/home/layout';
import type { Log } from '../../../store/home/log';
import { filesDir } from '../../../store/home/notes';
import { isClaude } from '../../../store/index/models';
import type { PromptImage } from '../../engine';

export type Image = Omit<PromptImage, 'path'>;

const SAVED_NAME = /^image-[0-9a-f]{16}\.(png|jpeg|gif|webp)$/;

/** Anthropic's limits. That of the size holds for the base64 text. */
const CLAUDE = { pixels: 8000, bytes: (5 * 2 ** 20 * 3) / 4 };
/** Providers' lower limits start here, such as Anthropic's for a request with over 20 images. */
const SAFE_PIXELS = 2000;

function sizeOf({ base64 }: Image) {
  const data = Buffer.from(base64, 'base64');
  const { width = 0, height = 0 } = imageDimensionsFromData(data) ?? {};
  return { width, height, pixels: Math.max(width, height), bytes: data.length };
}

/** Why the model is known to refuse an image, as the end of a sentence that begins with its name. */
function whyTooLarge(image: Image, { model }: Provider): string | undefined {
  if (!isClaude(model)) return undefined;
  const { width, height, pixels, bytes } = sizeOf(image);
  if (pixels > CLAUDE.pixels) return `is ${width}×${height} pixels, and ${model} takes up to ${CLAUDE.pixels} a side`;
  if (bytes > CLAUDE.bytes) return `is ${formatBytes(bytes)}, and ${model} takes up to ${formatBytes(CLAUDE.bytes)}`;
  return undefined;
}

export function assertImagesFit(images: PromptImage[], provider: Provider): void {
  for (const image of images) {
    const why = whyTooLarge(image, provider);
    if (why) throw new UserError(`The prompt was not sent, because ${baseName(image.path)} ${why}.`);
  }
}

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
function readImage(ref: SessionRef, log: Log, { assetId, path: logged = '' }: Attachment): Image | undefined {
  if (assetId) return loggedImage(log, assetId);
  const [name, type] = SAVED_NAME.exec(baseName(logged)) ?? [];
  const base64 = name && ifExists(() => fs.readFileSync(path.join(filesDir(ref), name), 'base64'));
  return base64 ? { mimeType: `image/${type}`, base64 } : undefined;
}

const keyOf = ({ assetId, path }: Attachment) => assetId ?? path;

/** The images of a history, for one model. Each request has them all, so one that is refused has to be left out from then on. */
export class HistoryImages {
  readonly #images = new Map<string | undefined, Image | undefined>();

  constructor(
    private readonly ref: SessionRef,
    private readonly provider: Provider,
    private readonly warn: (text: string) => void,
  ) {}

  /** Undefined if it is gone or left out. */
  get(log: Log, attachment: Attachment): Image | undefined {
    const key = keyOf(attachment);
    if (!this.#images.has(key)) {
      const image = readImage(this.ref, log, attachment);
      const why = image && whyTooLarge(image, this.provider);
      if (why) this.warn(`The model does not see ${attachment.name}, because it ${why}.`);
      this.#images.set(key, why ? undefined : image);
    }
    return this.#images.get(key);
  }

  /**
   * After a refusal, leaves out the likeliest cause: the images that are large, or else those of earlier prompts, or
   * else all. `prompts` has the attachments of each prompt in the request. False if no image was sent.
   */
  leaveOut(prompts: Attachment[][], refusal: string): boolean {
    const imageOf = (attachment: Attachment) => this.#images.get(keyOf(attachment));
    const sent = prompts.flat().filter(imageOf);
    const newest = new Set(prompts.at(-1)?.map(keyOf));
    const suspects = [
      sent.filter((attachment) => sizeOf(imageOf(attachment) as Image).pixels > SAFE_PIXELS),
      sent.filter((attachment) => !newest.has(keyOf(attachment))),
      sent,
    ].find((some) => some.length > 0);
    if (!suspects) return false;
    for (const attachment of suspects) this.#images.set(keyOf(attachment), undefined);
    this.warn(`The model does not see ${listSome(suspects.map(({ name }) => name))}. ${refusal}`);
    return true;
  }
}
