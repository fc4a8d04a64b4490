import { lookup } from 'node:dns/promises';
import { BlockList } from 'node:net';
import { codeOf, messageOf, UserError } from '../../base/errors';
import { fetchUrl } from '../../base/network';
import { decodeText } from '../../base/text/decode';
import { formatBytes } from '../../base/text/format';
import { imageTypeOf, isNotText } from './content';

const PAGE_LIMITS = { bytes: 5e6, ms: 20_000 };
const MOST_REDIRECTS = 5;

export type WebPage = { text: string } | { mimeType: string; bytes: Buffer };

const LOCAL = new BlockList();
for (const subnet of '0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 127.0.0.0/8 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 ::/127 fc00::/7 fe80::/10'.split(
  ' ',
)) {
  const [address, bits] = subnet.split('/') as [string, string];
  LOCAL.addSubnet(address, Number(bits), address.includes(':') ? 'ipv6' : 'ipv4');
}

async function isLocal({ hostname }: URL): Promise<boolean> {
  // Behind a proxy, public names may not resolve here.
  const addresses = await lookup(hostname.replace(/^\[|]$/g, ''), { all: true }).catch(() => []);
  return addresses.some(({ address, family }) => LOCAL.check(address, family === 6 ? 'ipv6' : 'ipv4'));
}

/** A page may send us on, but not to a private address that the user did not type. */
async function follow(typed: URL, signal: AbortSignal): Promise<Response> {
  let url = typed;
  for (let redirects = 0; redirects <= MOST_REDIRECTS; redirects++) {
    const headers = { 'user-agent': 'ctxdeck', accept: 'text/markdown, text/html;q=0.9, */*;q=0.8' };
    const response = await fetchUrl(url, { signal, headers, redirect: 'manual' });
    const location = response.headers.get('location');
    if (response.ok) return response;
    await response.body?.cancel();
    if (!location || response.status >= 400) throw new UserError(`answered with HTTP ${response.status}.`);
    url = new URL(location, url);
    if (!/^https?:$/.test(url.protocol) || (url.hostname !== typed.hostname && (await isLocal(url))))
      throw new UserError(`redirects to ${url.href}, which is not a public web address.`);
  }
  throw new UserError(`redirects more than ${MOST_REDIRECTS} times.`);
}

async function bodyOf(response: Response, limit: number): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of response.body ?? []) {
    size += chunk.length;
    if (size > limit) throw new UserError(`is larger than ${formatBytes(limit)}, which is the limit for a URL.`);
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}

/** A byte-order mark outranks the declared charset. */
function decodePage(bytes: Buffer, contentType: string): string {
  const head = bytes.toString('latin1', 0, 2048);
  const declared = /charset=["']?([\w-]+)/i.exec(contentType) ?? /<meta[^>]+charset=["']?([\w-]+)/i.exec(head);
  try {
    if (declared && !/^(?:\xef\xbb\xbf|\xff\xfe|\xfe\xff)/.test(head))
      return new TextDecoder(declared[1]).decode(bytes);
  } catch {
    // No such charset.
  }
  return decodeText(bytes);
}

async function htmlAsText(html: string): Promise<string> {
  const { convert } = await import('html-to-text');
  return convert(html, {
    wordwrap: false,
    limits: { maxDepth: 200, ellipsis: '[nested too deep to show]' },
    selectors: [
      ...['script', 'style', 'svg', 'template', 'img'].map((selector) => ({ selector, format: 'skip' })),
      ...[1, 2, 3, 4, 5, 6].map((level) => ({ selector: `h${level}`, options: { uppercase: false } })),
      { selector: 'a', options: { hideLinkHrefIfSameAsText: true } },
      { selector: 'tr', format: 'block', options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      ...['td', 'th'].map((selector) => ({ selector, format: 'inlineSurround', options: { suffix: ' | ' } })),
    ],
  });
}

/** Fetches a URL that the user typed. Its errors complete a sentence that begins with the URL. */
export async function fetchPage(url: string, limits = PAGE_LIMITS): Promise<WebPage> {
  if (!URL.canParse(url)) throw new UserError('is not a valid URL.');
  const signal = AbortSignal.timeout(limits.ms);
  try {
    const response = await follow(new URL(url), signal);
    const bytes = await bodyOf(response, limits.bytes);
    const contentType = response.headers.get('content-type') ?? '';
    const mimeType = imageTypeOf(bytes);
    if (mimeType) return { mimeType, bytes };
    if (isNotText(bytes)) throw new UserError(`is neither text nor an image (${contentType || 'no type given'}).`);
    const text = decodePage(bytes, contentType);
    const isHtml = contentType ? /html/i.test(contentType) : /^\s*<(?:!doctype html|html)/i.test(text);
    return { text: isHtml ? await htmlAsText(text) : text };
  } catch (error) {
    if (error instanceof UserError) throw error;
    if (signal.aborted) throw new UserError(`did not arrive within ${limits.ms / 1000} s.`);
    const cause = (error as Error).cause ?? error;
    throw new UserError(`cannot be fetched: ${messageOf(cause) || codeOf(cause)}.`);
  }
}
