import path from 'node:path';
import { UserError } from '../../base/errors';
import { displayPath } from '../../events/paths';
import { realPathOf } from '../../workspace/containment';
import { holdsPrivateKey, isSecret } from '../../workspace/secrets';
import {
  assertImageSize,
  digestOf,
  imageTypeOf,
  isNotText,
  labelled,
  MOST_TEXT_BYTES,
  readStart,
  SNIFFED_BYTES,
  selectLines,
  textOfFile,
} from './content';
import type { WebPage } from './page';
import type { ReasonLeftOut, ReferenceOptions } from './reference';
import type { LineRange } from './targets';

export interface PathAttachment {
  type: 'file' | 'directory';
  path: string;
  displayName: string;
}

/** One file or page, in the form in which it goes to the model. */
export interface Part {
  name: string;
  /** Parts with the same key are sent once. */
  key: string;
  /** What it adds to the prompt's text. */
  text?: string;
  /** The size of a text that was not read, because there is too much already. */
  unreadBytes?: number;
  attachment?: PathAttachment;
  image?: { mimeType: string; base64: string };
  /** What has to be saved at the attachment's path. */
  download?: Uint8Array;
  warning?: string;
  /** The user has to agree before it is sent. */
  isSecret?: boolean;
}

export const withTextChecked = (part: Part): Part =>
  part.text?.includes('\ufffd') ? { ...part, warning: `${part.name} is not all UTF-8` } : part;

/** Reads the parts of one prompt, and no more text in all than could ever be sent. */
export class PartReader {
  #bytesLeft = MOST_TEXT_BYTES;

  constructor(private readonly options: ReferenceOptions) {}

  get isOnDemand(): boolean {
    return this.options.delivery === 'paths';
  }

  path(file: string, type: PathAttachment['type'] = 'file'): Part {
    const name = displayPath(this.options.cwd, file);
    return { name, key: file, attachment: { type, path: file, displayName: name } };
  }

  /** A file that the user named. It is read even if it is ignored or secret. */
  file(file: string, lines: LineRange | undefined): Part {
    const part = this.path(file);
    const { bytes, size } = readStart(file, SNIFFED_BYTES);
    const mimeType = imageTypeOf(bytes);
    if (mimeType) {
      assertImageSize(size);
      const image = { mimeType, base64: readStart(file, size).bytes.toString('base64') };
      return { ...part, image, text: this.isOnDemand ? undefined : labelled('image', { path: part.name }) };
    }
    if (/\.(?:png|jpe?g|gif|webp)$/i.test(file)) throw new UserError('is not a PNG, JPEG, GIF or WebP image.');
    part.isSecret =
      isSecret(file) ||
      isSecret(realPathOf(file) ?? file) ||
      holdsPrivateKey(textOfFile(readStart(file, MOST_TEXT_BYTES).bytes));
    if (this.isOnDemand) return part;
    if (isNotText(bytes)) throw new UserError('is a binary file. Only text and images can be sent.');
    if (!lines) return { ...part, ...this.#contents(part, size) };
    const selected = selectLines(textOfFile(readStart(file, MOST_TEXT_BYTES).bytes), lines, size <= MOST_TEXT_BYTES);
    const text = labelled('file', { path: part.name, lines: selected.lines }, selected.text);
    return { ...part, key: `${file}\0${selected.lines}`, text };
  }

  /** A file that a folder or a glob holds, or why it is left out. */
  member(file: string): Part | ReasonLeftOut {
    try {
      const { bytes, size } = readStart(file, SNIFFED_BYTES);
      if (isNotText(bytes)) return 'binary';
      const part = this.isOnDemand ? this.path(file) : this.#contents(this.path(file), size);
      return holdsPrivateKey(part.text ?? textOfFile(bytes)) ? 'secret' : part;
    } catch {
      return 'unreadable';
    }
  }

  /** `saveDir` is where a page goes that is not sent as text. */
  page(url: string, page: WebPage, saveDir: string | undefined): Part {
    const part = { name: url, key: url };
    if ('text' in page && !this.isOnDemand) return { ...part, text: labelled('page', { url }, page.text) };
    if (!saveDir) throw new UserError('needs a session to be saved in.');
    const download = 'text' in page ? Buffer.from(`${url}\n\n${page.text}\n`) : page.bytes;
    const extension = 'text' in page ? 'txt' : page.mimeType.slice('image/'.length);
    const stem = url
      .replace(/^https?:\/\/|[?#].*/gi, '')
      .replace(/[^a-z\d]+/gi, '-')
      .slice(0, 60);
    const file = path.join(saveDir, `${stem}-${digestOf(download).slice(0, 8)}.${extension}`);
    const image = 'text' in page ? undefined : { mimeType: page.mimeType, base64: page.bytes.toString('base64') };
    return { ...part, download, image, attachment: { type: 'file', path: file, displayName: url } };
  }

  #contents({ name, key: file }: Part, size: number): Part {
    if (size > this.#bytesLeft) return { name, key: file, unreadBytes: size };
    this.#bytesLeft -= size;
    const text = textOfFile(readStart(file, size).bytes);
    return withTextChecked({ name, key: file, text: labelled('file', { path: name }, text) });
  }
}
