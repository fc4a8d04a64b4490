import type { Environment } from '../base/environment';
import { mask, rememberKeys } from '../base/text/mask';
import { headersIn, type Provider } from './provider';

type Variables = Environment['variables'];

const SECRET_VARIABLE = /^COPILOT_(?:PROVIDER_(?:API_KEY|API_KEY_COMMAND|BEARER_TOKEN|HEADERS)|GITHUB_TOKEN)$/i;
const KEY_VARIABLE = /^COPILOT_PROVIDER_(?:API_KEY|BEARER_TOKEN)$/i;
const GITHUB_TOKENS = ['COPILOT_GITHUB_TOKEN', 'GH_TOKEN', 'GITHUB_TOKEN'];
const SECRET_NAME = /auth|key|token|secret|cookie|password|credential|^sig|^code$/i;
/** Local servers take a placeholder for a key. Masking it would garble files, and hide a PATH that has `lm-studio` in it. */
const SHORTEST_SECRET = 8;
const PLACEHOLDER =
  /^(?:sk-)?(?:lm-?studio|llama[.-]?cpp|localhost|anything|whatever|placeholder|redacted|(?:no[_-]key|not)[_-](?:needed|required|used)|dummy[_-]key)$/i;

const printedKeys = new Set<string>();

const isRealSecret = (secret: string | undefined): secret is string =>
  (secret?.length ?? 0) >= SHORTEST_SECRET && !PLACEHOLDER.test(secret ?? '');

/** Has a key that the key command printed masked, and kept from child processes. */
export function rememberPrintedKey(key: string): void {
  if (!isRealSecret(key)) return;
  printedKeys.add(key);
  rememberKeys([key]);
}

function secretsInUrl(text = ''): string[] {
  if (!URL.canParse(text)) return [];
  const { password, searchParams } = new URL(text);
  return [password, ...[...searchParams].flatMap(([name, value]) => (SECRET_NAME.test(name) ? value : []))].filter(
    Boolean,
  );
}

/** The variables for a child process: none that holds a provider's key, under whatever name. */
export function withoutSecrets(variables: Variables): Record<string, string> {
  const entries = Object.entries(variables).filter((entry): entry is [string, string] => entry[1] !== undefined);
  const keys = entries.flatMap(([name, value]) => (KEY_VARIABLE.test(name) ? value.trim() : [])).filter(isRealSecret);
  if (secretsInUrl(variables.COPILOT_PROVIDER_BASE_URL).length > 0)
    keys.push(variables.COPILOT_PROVIDER_BASE_URL as string);
  const secrets = [...keys, ...printedKeys];
  return Object.fromEntries(
    entries.filter(([name, value]) => !SECRET_VARIABLE.test(name) && !secrets.some((key) => value.includes(key))),
  );
}

/** A provider's credentials, but for the one that its key command prints. */
export function keysOf(provider: Partial<Provider> = {}): string[] {
  const inHeaders = Object.entries(provider.headers ?? {}).flatMap(([name, value]) =>
    SECRET_NAME.test(name) ? value.replace(/^(?:bearer|basic)\s+/i, '') : [],
  );
  return [provider.apiKey, provider.bearerToken, ...inHeaders, ...secretsInUrl(provider.baseUrl)].filter(isRealSecret);
}

/** The credentials in the variables, whether or not they make up a whole provider. */
export function keysIn(variables: Variables): string[] {
  const read = (name: string) => variables[name]?.trim();
  const ofProvider = keysOf({
    apiKey: read('COPILOT_PROVIDER_API_KEY'),
    bearerToken: read('COPILOT_PROVIDER_BEARER_TOKEN'),
    baseUrl: read('COPILOT_PROVIDER_BASE_URL'),
    headers: headersIn(read('COPILOT_PROVIDER_HEADERS')),
  });
  return [...ofProvider, ...GITHUB_TOKENS.map(read).filter(isRealSecret)];
}

/** Masks the provider's credentials, and every other known key, in text that is about to be logged or shown. */
export const redact = (text: string, provider: Provider | undefined): string => mask(text, keysOf(provider));
