import fs from 'node:fs';
import path from 'node:path';
import { generateText } from 'ai';
import { expect, test } from 'vitest';
import { needsConsent, recordConsent } from '../../src/model/consent';
import { languageModel } from '../../src/model/language-model';
import { providerOf } from '../../src/model/provider';
import { redact, withoutSecrets } from '../../src/model/secrets';
import { API_KEY, startProvider } from '../support/providers';
import { sandbox, treeOf } from '../support/sandbox';

const prefixed = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [`COPILOT_PROVIDER_${name}`, value]));
const variablesWith = (values) => ({ COPILOT_MODEL: 'm', ...prefixed({ BASE_URL: 'http://127.0.0.1/v1', ...values }) });
const providerWith = (values, model?) => providerOf({ variables: variablesWith(values) }, model);

test.each([
  ['openai', '/v1/', { HEADERS: 'X-Tenant: a\\nAuthorization: Custom b', MODEL_ID: 'gpt-4o' }],
  ['openai', '', { WIRE_API: 'responses', API_KEY_COMMAND: 'echo fresh', HEADERS: 'Authorization: lost' }],
  ['azure', '/api/projects/p/openai/deployments/x?q=1', { WIRE_MODEL: 'mine' }],
  ['azure', '', { WIRE_MODEL: 'mine', AZURE_API_VERSION: '2024-10-21', BEARER_TOKEN: 'token' }],
  ['anthropic', '', {}],
])('%s at "%s" with %j gets the request that Copilot sends', async (type, base, values) => {
  const box = sandbox();
  const model = await startProvider([], type, prefixed(values));
  Object.assign(box.variables, model.variables, { COPILOT_PROVIDER_BASE_URL: model.origin + base });
  expect((await box.copilot(['-p', 'hi'])).stdout).toContain('Done.');
  await generateText({ model: languageModel(providerOf(box.environment)), prompt: 'hi' });
  const [theirs, ours] = [model.requests[0], model.requests.at(-1)].map(({ url, headers, body }) => [
    url,
    body.model,
    ...['authorization', 'api-key', 'x-api-key', 'x-tenant', 'anthropic-version'].map((name) => headers[name]),
  ]);
  expect(ours).toEqual(theirs);
});

test('there is no provider without a base URL', () => {
  expect(providerWith({ BASE_URL: ' ' })).toBeUndefined();
});

test('a chosen model does not go to the deployment of another', () => {
  expect(providerWith({ WIRE_MODEL: 'mine' }, 'm')).toMatchObject({ model: 'm', wireModel: 'mine' });
  expect(providerWith({ WIRE_MODEL: 'mine' }, 'other')).toMatchObject({ model: 'other', wireModel: 'other' });
});

test.each([
  ['BASE_URL', 'localhost:11434'],
  ['TYPE', 'gemini'],
  ['WIRE_API', 'soap'],
  ['MAX_PROMPT_TOKENS', '128k'],
  ['HEADERS', 'no colon'],
  ['API_KEY', '密钥'],
])('a bad %s is named when a model is needed', (name, value) => {
  const provider = providerWith({ [name]: value });
  expect(() => languageModel(provider)).toThrow(`COPILOT_PROVIDER_${name} must be`);
});

test('keys are kept from children and masked in text, but a placeholder is only a word', () => {
  const values = { API_KEY: API_KEY, HEADERS: 'X-Gateway-Key: gateway-secret\nX-Tenant: the-tenant' };
  expect(withoutSecrets({ ...variablesWith(values), OPENAI_API_KEY: API_KEY })).toEqual(variablesWith({}));
  expect(redact(`${API_KEY} gateway-secret the-tenant`, providerWith(values))).toBe('[redacted] [redacted] the-tenant');
  expect(redact('ollama', providerWith({ API_KEY: 'ollama' }))).toBe('ollama');
});

test.each(['lm-studio', 'not-needed', 'sk-no-key-required'])('the placeholder %s is not taken for a key', (key) => {
  const PATH = `/home/dev/.cache/${key}/bin`;
  expect(withoutSecrets({ PATH, COPILOT_PROVIDER_API_KEY: key })).toEqual({ PATH });
  expect(redact(PATH, providerWith({ API_KEY: key }))).toBe(PATH);
});

const PROMPT = { type: 'user.message', data: { content: 'hi' } };

test('consent is for one session and one address, and stores no secret', () => {
  const box = sandbox();
  const [ref, other] = [box.addSession([PROMPT]), box.addSession([PROMPT])];
  const provider = providerWith({ BASE_URL: 'http://me:hidden@127.0.0.1/v1/?key=hidden' });
  expect([needsConsent(ref, provider), needsConsent(box.addSession([]), provider)]).toEqual([true, false]);
  recordConsent(ref, provider);
  expect(needsConsent(ref, providerWith({}))).toBe(false);
  expect(needsConsent(ref, providerWith({ BASE_URL: 'http://127.0.0.1:81/v1' }))).toBe(true);
  expect(needsConsent(other, provider)).toBe(true);
  const stored = JSON.parse(fs.readFileSync(path.join(ref.dir, 'ctxdeck/providers.json'), 'utf8'));
  expect(stored).toEqual({ version: 1, addresses: ['http://127.0.0.1/v1'] });
});

test('consent writes nothing into a session that another process has', () => {
  const box = sandbox();
  const ref = box.addSession([PROMPT]);
  box.lockByOther(ref);
  const before = treeOf(ref.dir);
  recordConsent(ref, providerWith({}));
  expect(treeOf(ref.dir)).toEqual(before);
  expect(needsConsent(ref, providerWith({}))).toBe(false);
});
