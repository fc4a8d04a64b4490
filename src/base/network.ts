import type * as Undici from 'undici';

const LOOPBACK = /^(?:localhost|127\.[\d.]+|\[::1])$/;

async function proxiedFetch() {
  const { EnvHttpProxyAgent, fetch } = (await import('undici')).default as unknown as typeof Undici;
  const dispatcher = new EnvHttpProxyAgent();
  return (url: string | URL, init: RequestInit) =>
    fetch(url, { ...init, dispatcher } as Undici.RequestInit) as Promise<unknown>;
}

let remote: ReturnType<typeof proxiedFetch> | undefined;

/** `fetch` that honours `HTTPS_PROXY`, `HTTP_PROXY` and `NO_PROXY`, which Node's own does not. Loopback is always direct. */
export async function fetchUrl(url: string | URL, init: RequestInit): Promise<Response> {
  if (LOOPBACK.test(new URL(url).hostname)) return fetch(url, init);
  remote ??= proxiedFetch();
  return (await remote)(url, init) as Promise<Response>;
}
