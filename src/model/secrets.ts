import type { Environment } from '../runtime/environment';
import type { Provider } from './provider';

type Variables = Environment['variables'];

const SECRET_VARIABLE = /^COPILOT_(?:PROVIDER_(?:API_KEY|API_KEY_COMMAND|BEARER_TOKEN|HEADERS)|GITHUB_TOKEN)$/i;
const KEY_VARIABLE = /^COPILOT_PROVIDER_(?:API_KEY|BEARER_TOKEN)$/i;
const SECRET_NAME = /auth|key|token|secret|cookie|password|credential|^sig|^code$/i;
/** Local servers take a placeholder for a key. Masking it would garble files, and hide a PATH that has `lm-studio` in it. */
const SHORTEST_SECRET = 8;
const PLACEHOLDER =
  /^(?:sk-)?(?:lm-?studio|llama[.-]?cpp|localhost|anything|whatever|placeholder|(?:no[_-]key|not)[_-](?:needed|required|used)|dummy[_-]key)$/i;
const MASK = '[redacted]';

const printedKeys = new Set<string>();

/** Makes `redact`, on this thread, mask a key that the key command printed. */
export const rememberKey = (key: string): void => void printedKeys.add(key);

const isRealSecret = (secret: string | undefined): secret is string =>
  (secret?.length ?? 0) >= SHORTEST_SECRET && !PLACEHOLDER.test(secret ?? '');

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
  const secrets = [...keys, ...[...printedKeys].filter(isRealSecret)];
  return Object.fromEntries(
    entries.filter(([name, value]) => !SECRET_VARIABLE.test(name) && !secrets.some((key) => value.includes(key))),
  );
}

/** Masks the provider's credentials in text that is about to be logged, shown or sent. */
export function redact(text: string, provider: Provider | undefined): string {
  if (!provider) return text;
  const inHeaders = Object.entries(provider.headers).flatMap(([name, value]) =>
    SECRET_NAME.test(name) ? value.replace(/^(?:bearer|basic)\s+/i, '') : [],
  );
  return [provider.apiKey, provider.bearerToken, ...inHeaders, ...secretsInUrl(provider.baseUrl), ...printedKeys]
    .filter(isRealSecret)
    .sort((a, b) => b.length - a.length)
    .reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
}
