import { fetchUrl } from '../base/network';
import { withSafePath } from '../base/programs';
import { formatBytes } from '../base/text/format';
import { rememberKeys } from '../base/text/mask';
import { KeyCommandFailed, LimitReached } from './failure';
import { addressOf, type Provider } from './provider';
import { keysOf, rememberPrintedKey } from './secrets';

const KEY_COMMAND_MS = 60_000;
/** A stream wraps each token in up to 400 bytes, and one line may repeat the whole reply. */
const [MOST_BODY_BYTES, MOST_LINE_BYTES] = [128e6, 6e6];
const NEWLINE = 10;
const KEY_HEADERS = { openai: 'authorization', azure: 'api-key', anthropic: 'x-api-key' } as const;

/** The URL that Copilot CLI posts to, given the same variables. */
function endpointOf(provider: Provider, wanted?: 'models'): string {
  const { type, wireApi, wireModel, azureApiVersion } = provider;
  const address = addressOf(provider);
  const query = new URL(provider.baseUrl).search;
  const operation = wanted ?? (wireApi === 'responses' ? 'responses' : 'chat/completions');
  if (type === 'openai') return `${address}/${operation}${query}`;
  if (type === 'anthropic') return `${address.replace(/\/v1$/, '')}/v1/${wanted ?? 'messages'}${query}`;
  const { origin, pathname } = new URL(address);
  const root = origin + pathname.replace(/\/openai(?:\/.*)?$|\/$/, '');
  if (!azureApiVersion) return `${root}/openai/v1/${operation}`;
  const route = wireApi === 'responses' ? 'v1' : `deployments/${encodeURIComponent(wireModel)}`;
  return `${root}/openai/${route}/${operation}?api-version=${encodeURIComponent(azureApiVersion)}`;
}

async function runKeyCommand(
  { command, ...surroundings }: NonNullable<Provider['keyCommand']>,
  signal: AbortSignal | undefined,
): Promise<string> {
  const { execa } = await import('execa');
  const { failed, timedOut, exitCode, stdout, stderr } = await execa(command, {
    shell: true,
    env: withSafePath(surroundings),
    extendEnv: false,
    stdin: 'ignore',
    timeout: KEY_COMMAND_MS,
    cancelSignal: signal,
    reject: false,
  });
  signal?.throwIfAborted();
  const key = (stdout ?? '').trim();
  if (failed) {
    const how = timedOut ? 'did not end in time' : `failed with status ${exitCode}`;
    throw new KeyCommandFailed(`COPILOT_PROVIDER_API_KEY_COMMAND ${how}. ${(stderr ?? '').slice(-300)}`.trim());
  }
  if (!/^[\x20-\x7e]+$/.test(key))
    throw new KeyCommandFailed('COPILOT_PROVIDER_API_KEY_COMMAND must print a key: one line of ASCII.');
  rememberPrintedKey(key);
  return key;
}

/** A run of the key command that `learnKeys` began, and that no request has used yet. */
let earlyKey: Promise<string> | undefined;

/**
 * Has the provider's keys masked on this thread before its first request is made. To that end the key command runs now,
 * and not again for that request, which also reports its failure.
 */
export async function learnKeys(provider: Provider, signal: AbortSignal): Promise<void> {
  rememberKeys(keysOf(provider));
  const { keyCommand, bearerToken, fault } = provider;
  earlyKey = keyCommand && !bearerToken && !fault ? runKeyCommand(keyCommand, signal) : undefined;
  await earlyKey?.catch(() => {});
}

async function headersFor(provider: Provider, given: RequestInit | undefined): Promise<Record<string, string>> {
  const { type, apiKey, bearerToken, keyCommand } = provider;
  const headers = new Headers(given?.headers);
  const setKey = (key: string) => headers.set(KEY_HEADERS[type], type === 'openai' ? `Bearer ${key}` : key);
  for (const name of Object.values(KEY_HEADERS)) headers.delete(name);
  const { username, password } = new URL(provider.baseUrl);
  if (username) headers.set('authorization', `Basic ${btoa(unescape(`${username}:${password}`))}`);
  if (bearerToken) headers.set('authorization', `Bearer ${bearerToken}`);
  else if (apiKey) setKey(apiKey);
  for (const [name, value] of Object.entries(provider.headers)) headers.set(name, value);
  if (keyCommand && !bearerToken) {
    const key = earlyKey ?? runKeyCommand(keyCommand, given?.signal ?? undefined);
    earlyKey = undefined;
    setKey(await key);
  }
  return Object.fromEntries(headers);
}

/** The same response, but its body fails once it is too large to hold. */
function bounded({ body, status, statusText, headers }: Response): Response {
  let [total, inLine] = [0, 0];
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, output) {
      const lineEnd = bytes.lastIndexOf(NEWLINE);
      total += bytes.length;
      inLine = lineEnd < 0 ? inLine + bytes.length : bytes.length - lineEnd;
      if (total > MOST_BODY_BYTES || inLine > MOST_LINE_BYTES)
        throw new LimitReached('endless', `it was stopped at ${formatBytes(total)}.`);
      output.enqueue(bytes);
    },
  });
  return new Response(body?.pipeThrough(limit), { status, statusText, headers: [...headers] });
}

/** The AI SDK makes the body, and this decides where it goes and with which credentials. */
export const fetchFor =
  (provider: Provider, wanted?: 'models'): typeof fetch =>
  async (_url, init) => {
    const headers = await headersFor(provider, init);
    // A redirect would carry the key and the conversation to a host that the user did not name.
    return bounded(await fetchUrl(endpointOf(provider, wanted), { ...init, headers, redirect: 'manual' }));
  };
