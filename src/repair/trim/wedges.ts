/** What keeps every request of a session from being answered, and the cuts that would free it. */
import { fieldsOf, textOf } from '../../base/fields';
import { formatBytes, listSome, plural } from '../../base/text/format';
import { oneLine } from '../../base/text/inert';
import { estimateTokens } from '../../base/text/tokens';
import { recordsContaining } from '../../events/decode';
import type { Attachment } from '../../events/entry';
import type { Log } from '../../store/home/log';
import { statQuietly } from '../../store/home/stamp';
import type { ContextFold, ContextItem } from '../../store/index/context';
import { isImage } from '../../store/index/messages';
import { type Cut, isTrimmable, KEPT_CHARACTERS, sentOf } from './clearings';

/** Providers refuse an image of more than this in base64, and Copilot's service a whole request. */
export const MAX_REQUEST_BYTES = 5_000_000;
/** A request is cut down to this, which leaves room for the system prompt, the tools and the next turn. */
const ROOMY_BYTES = 4_000_000;
/** With the system prompt and the tools, a larger text leaves no room even for the request that would compact it. */
const SHARE_OF_LIMIT = 0.75;
/** In tokens, for a log that names no limit. */
export const USUAL_LIMIT = 128_000;
/** The request itself was at fault, and not the login, the quota or the network. */
const REFUSAL = /\b4(?:00|13|15|22)\b/;
const ABOUT_IMAGES = /image|vision|media.type|multimodal/i;

export interface Wedge {
  kind: 'oversized' | 'request-too-large' | 'refused-attachment';
  offset: number;
  bytes: number;
  cause: string;
  remedy: string;
}

/** A prompt or a result, with only the parts that no cut has taken yet. */
interface Load {
  cut: Cut & { attachments: number[] };
  text?: { bytes: number; tokens: number };
  attachments: (Attachment & { at: number; bytes: number })[];
}

function loadsOf({ items }: ContextFold, log: Log): Load[] {
  let assets: Map<string, number> | undefined;
  const assetBytes = (id: string) =>
    (assets ??= new Map(
      Array.from(recordsContaining(log, '"session.binary_asset"'), ({ event, length }) => [
        textOf(fieldsOf(event?.data).assetId),
        length,
      ]),
    )).get(id);
  // Copilot 1.0.40 logs only the path of an image, and reads the file for each request.
  const bytesOf = (it: Attachment) =>
    it.bytes ??
    (it.assetId ? assetBytes(it.assetId) : isImage(it) && ((statQuietly(it.path ?? '')?.size ?? 0) * 4) / 3);
  return items.flatMap((item) => {
    const entry = item.kind === 'prompt' || item.kind === 'result' ? log.entryAt(item) : undefined;
    if (!isTrimmable(entry)) return [];
    const { text, attachments } = sentOf(entry);
    return {
      cut: { item, attachments: [] },
      text: { bytes: Buffer.byteLength(text), tokens: estimateTokens(text) },
      attachments: attachments.map((it, at) => ({ ...it, at, bytes: Math.round(bytesOf(it) || 0) })),
    };
  });
}

const sum = (parts: readonly { bytes: number }[]) => parts.reduce((all, { bytes }) => all + bytes, 0);
const nameOf = ({ name }: Attachment) => oneLine(name, 80);

function detach(load: Load, isDue: (attachment: Load['attachments'][number]) => boolean): Load['attachments'] {
  const due = load.attachments.filter(isDue);
  load.cut.attachments.push(...due.map(({ at }) => at));
  load.attachments = load.attachments.filter((it) => !due.includes(it));
  return due;
}

function oversized(load: Load, limit: number): Wedge[] {
  const { offset, kind } = load.cut.item;
  const wedge = (what: string, bytes: number, remedy: string): Wedge => ({
    kind: 'oversized',
    offset,
    bytes,
    cause: `${what} of ${formatBytes(bytes)} is too large to send.`,
    remedy,
  });
  const mostTokens = limit * SHARE_OF_LIMIT;
  const wedges = detach(load, (it) => it.bytes > (isImage(it) ? MAX_REQUEST_BYTES : 4 * mostTokens)).map((it) =>
    wedge(`The attachment ${nameOf(it)}`, it.bytes, 'Stop sending it.'),
  );
  if (!load.text || load.text.tokens <= mostTokens) return wedges;
  const remedy = `Send only its first and last ${KEPT_CHARACTERS} characters.`;
  wedges.push(wedge(kind === 'prompt' ? 'A prompt' : "A tool's result", load.text.bytes, remedy));
  [load.cut.text, load.text] = ['ends', undefined];
  return wedges;
}

/** An attachment is blamed if no request with it was ever answered, or if the errors say that images are the trouble. */
function refused(loads: Load[], { items, errors }: ContextFold, log: Log): Wedge[] {
  const refusals = errors
    .flatMap((span) => log.entryAt(span) ?? [])
    .flatMap((entry) => (entry.kind === 'error' ? entry : []))
    .filter(({ status, text }) =>
      status ? REFUSAL.test(String(status)) : REFUSAL.test(text) || ABOUT_IMAGES.test(text),
    );
  const answeredTo = items.findLast(({ kind }) => kind === 'reply')?.offset ?? -1;
  const blame = (load: Load): Wedge[] => {
    const { offset } = load.cut.item;
    const since = refusals.filter((error) => error.offset > offset);
    const last = since.at(-1);
    const due = last ? detach(load, (it) => it.bytes > 0 || isImage(it)) : [];
    if (!last || due.length === 0) return [];
    const failed = offset > answeredTo ? 'Every request since' : 'Each of the last requests with';
    const cause = `${failed} the attachment ${listSome(due.map(nameOf))} has failed (${plural(since.length, 'request')}): ${oneLine(last.text, 200)}`;
    return [{ kind: 'refused-attachment', offset, bytes: sum(due), cause, remedy: 'Stop sending it.' }];
  };
  const unanswered = loads.filter(({ cut }) => cut.item.offset > answeredTo);
  const isNew = unanswered.some(({ attachments }) => attachments.some(isImage));
  return (!isNew && refusals.some(({ text }) => ABOUT_IMAGES.test(text)) ? loads : unanswered).flatMap(blame);
}

/** Attachments go first and then results, each from the oldest on, until the rest fits. */
function tooLargeInSum(loads: Load[], items: readonly ContextItem[]): Wedge[] {
  const attachments = loads.flatMap((load) => load.attachments).filter(({ bytes }) => bytes > 0);
  const said = items.reduce((all, { kind, estimate }) => all + (kind === 'reply' ? 4 * estimate : 0), 0);
  const bytes = said + sum(attachments) + sum(loads.flatMap(({ text }) => text ?? []));
  if (bytes <= MAX_REQUEST_BYTES) return [];
  let left = bytes;
  const cut: ContextItem[] = [];
  for (const load of loads)
    for (const attachment of load.attachments.filter(({ bytes }) => bytes > 0)) {
      if (left <= ROOMY_BYTES) break;
      left -= sum(detach(load, (it) => it === attachment));
      cut.push(load.cut.item);
    }
  const detached = cut.length;
  for (const load of loads) {
    if (left <= ROOMY_BYTES) break;
    if (load.cut.item.kind !== 'result' || !load.text || load.text.bytes < KEPT_CHARACTERS) continue;
    left -= load.text.bytes;
    load.cut.text = 'all';
    cut.push(load.cut.item);
  }
  if (!cut[0]) return [];
  const share =
    attachments.length > 0
      ? `, ${formatBytes(sum(attachments))} of it in ${plural(attachments.length, 'attachment')}`
      : '';
  const going = [
    detached && plural(detached, 'attachment'),
    cut.length - detached && plural(cut.length - detached, 'result'),
  ];
  return [
    {
      kind: 'request-too-large',
      offset: cut[0].offset,
      bytes,
      cause: `Each request is about ${formatBytes(bytes)}${share}. One of over ${formatBytes(MAX_REQUEST_BYTES)} may be refused.`,
      remedy: `Stop sending the oldest ${going.filter(Boolean).join(' and ')}, which leaves about ${formatBytes(left)}.`,
    },
  ];
}

/** `limit` is the prompt limit in tokens. Each rule sees only what those before it have left. */
export function findWedges(context: ContextFold, log: Log, limit = USUAL_LIMIT): { wedges: Wedge[]; cuts: Cut[] } {
  const loads = loadsOf(context, log);
  const wedges = [...loads.flatMap((load) => oversized(load, limit)), ...tooLargeInSum(loads, context.items)];
  // A request that is too large explains the failures.
  if (wedges.length === 0) wedges.push(...refused(loads, context, log));
  return { wedges, cuts: loads.map(({ cut }) => cut).filter((cut) => cut.text || cut.attachments.length > 0) };
}
