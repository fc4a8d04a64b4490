import type { SecureContext } from 'node:tls';
import type * as Undici from 'undici';
import { codeOf } from './errors';

const LOOPBACK = /^(?:localhost|127\.[\d.]+|\[::1])$/;

/** OpenSSL's codes for a certificate that no known authority has signed. */
export const UNKNOWN_AUTHORITY = /SELF_SIGNED_CERT|UNABLE_TO_GET_ISSUER_CERT|UNABLE_TO_VERIFY_LEAF_SIGNATURE/;

async function clientWith(secureContext?: SecureContext) {
  const { Agent, EnvHttpProxyAgent, fetch } = (await import('undici')).default as unknown as typeof Undici;
  // Callers set their own time limits. undici's would end a slow model's request after five minutes.
  const options = { headersTimeout: 0, bodyTimeout: 0, connect: { secureContext }, proxyTls: { secureContext } };
  const direct = new Agent(options);
  let proxied: Undici.Dispatcher | undefined;
  return (url: string | URL, init: RequestInit) => {
    const dispatcher = LOOPBACK.test(new URL(url).hostname) ? direct : (proxied ??= new EnvHttpProxyAgent(options));
    return fetch(url, { ...init, dispatcher } as Undici.RequestInit) as Promise<unknown> as Promise<Response>;
  };
}

let usual: ReturnType<typeof clientWith> | undefined;
let wider: typeof usual;

/**
 * `fetch` that honours `HTTPS_PROXY`, `HTTP_PROXY`, `NO_PROXY`, `SSL_CERT_FILE` and the system's certificate
 * authorities, which Node's own does not. Loopback is always direct. Only `init.signal` limits how long it takes.
 */
export async function fetchUrl(url: string | URL, init: RequestInit): Promise<Response> {
  if (!wider) {
    try {
      usual ??= clientWith();
      return await (await usual)(url, init);
    } catch (error) {
      if (!UNKNOWN_AUTHORITY.test(codeOf((error as Error).cause) ?? '')) throw error;
    }
    // The other authorities are slow to load, so they wait until one is needed. Nothing has been sent yet.
    const trust = await (await import('./certificates')).widerTrust();
    wider ??= clientWith(trust);
  }
  return (await wider)(url, init);
}
