import { UserError } from '../../base/errors';
import { writePrivate } from '../../base/files';
import { type Thread, withThread } from '../../base/threads';
import type { SessionRef } from '../../store/home/layout';
import { filesDir } from '../../store/home/notes';
import { changeSession } from '../../store/journal/change';
import { mayHaveMentions } from './mentions';
import type { PathAttachment } from './parts';
import { NO_REFERENCES, type Price, type ReferenceOptions } from './reference';
import type { ReferenceWork } from './references.worker';

export interface ResolvedPrompt extends Omit<Price, 'refusal'> {
  /** As typed: the event's `content`. */
  text: string;
  /** With the references' contents: the event's `transformedContent`. */
  sent: string;
  /** Each image has one too. */
  attachments: PathAttachment[];
  images: { path: string; mimeType: string; base64: string }[];
  /** A notice for each mention that seems to be a mistyped path. */
  typos: string[];
}

export interface ResolveOptions extends ReferenceOptions {
  /** The session whose `files/` takes a fetched image, and a fetched page when the delivery is `paths`. */
  ref?: SessionRef;
  signal?: AbortSignal;
}

const PREFACE = 'The user attached the following, as it was when they sent this message.';

/**
 * Reads and fetches what a prompt refers to, off this thread. It rejects with a `UserError` if a reference cannot be
 * read or the set does not fit. If the result has `outside` paths or `secrets`, do not send it: ask, and call again with
 * `allowOutside` or `allowSecrets`.
 */
export async function resolveReferences(
  text: string,
  { ref, signal, ...options }: ResolveOptions,
): Promise<ResolvedPrompt> {
  if (!mayHaveMentions(text)) return { ...NO_REFERENCES, text, sent: text, attachments: [], images: [], typos: [] };
  const { price, parts, typos } = await withThread(
    'references',
    (thread: Thread<ReferenceWork>) => thread.call('resolve', text, options, { saveDir: ref && filesDir(ref) }),
    { signal },
  );
  const { refusal, ...cost } = price;
  if (refusal) throw new UserError(refusal);
  for (const { download, attachment } of parts)
    if (ref && download && attachment)
      await changeSession(ref, ({ flat }) => {
        if (flat)
          throw new UserError(`Session ${ref.id} has no folder to save ${attachment.displayName} in. Fork it first.`);
        writePrivate(attachment.path, Buffer.from(download));
      });
  const blocks = parts.flatMap((part) => part.text ?? []);
  return {
    ...cost,
    text,
    typos,
    sent: blocks.length > 0 ? [text, PREFACE, ...blocks].join('\n\n') : text,
    attachments: parts.flatMap((part) => part.attachment ?? []),
    images: parts.flatMap(({ image, attachment }) => (image && attachment ? { ...image, path: attachment.path } : [])),
  };
}
