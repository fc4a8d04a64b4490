import type { Surroundings } from '../base/programs';

const TYPES = ['openai', 'azure', 'anthropic'] as const;
const WIRE_APIS = ['completions', 'responses'] as const;

/** A model provider, as Copilot's variables describe it. Plain data, but it holds secrets: never log or store it. */
export interface Provider {
  type: (typeof TYPES)[number];
  baseUrl: string;
  /** The well-known name, which decides limits and goes in the log. */
  model: string;
  /** The name that the provider is sent. */
  wireModel: string;
  wireApi: (typeof WIRE_APIS)[number];
  azureApiVersion?: string;
  apiKey?: string;
  bearerToken?: string;
  /** Prints a fresh key, for each request. */
  keyCommand?: { command: string } & Surroundings;
  headers: Record<string, string>;
  maxPromptTokens?: number;
  maxOutputTokens?: number;
  /** What is wrong with the variables. `languageModel` refuses such a provider with this message. */
  fault?: string;
}

const HEADER = /^([\w!#$%&'*+.^`|~-]+)\s*:\s*([\t\x20-\x7e\x80-\xff]*)$/;

const headerLines = (text = ''): string[] =>
  text
    .split(/\r?\n|\\n/)
    .map((line) => line.trim())
    .filter(Boolean);

/** The lines that have the form of a header. */
export const headersIn = (text?: string): Record<string, string> =>
  Object.fromEntries(
    headerLines(text).flatMap((line) => {
      const [, name, value = ''] = HEADER.exec(line) ?? [];
      return name ? [[name, value]] : [];
    }),
  );

/**
 * The provider that the variables configure, if any. `chosenModel` is the user's choice in place of `COPILOT_MODEL`.
 * It never throws, so that a mistake in a variable stops only what needs a model.
 */
export function providerOf({ variables, cwd }: Surroundings, chosenModel?: string): Provider | undefined {
  const read = (name: string) => variables[`COPILOT_PROVIDER_${name}`]?.trim() || undefined;
  const baseUrl = read('BASE_URL');
  if (!baseUrl) return undefined;
  const faults: string[] = [];
  const refuse = (name: string, rule: string) => void faults.push(`COPILOT_PROVIDER_${name} must be ${rule}.`);

  function oneOf<T extends string>(name: string, choices: readonly [T, ...T[]]): T {
    const choice = choices.find((known) => known === (read(name)?.toLowerCase() ?? choices[0]));
    if (!choice) refuse(name, `one of ${choices.join(', ')}, not "${read(name)}"`);
    return choice ?? choices[0];
  }
  function count(name: string): number | undefined {
    const text = read(name);
    if (text === undefined) return undefined;
    return /^[1-9]\d{0,9}$/.test(text) ? Number(text) : refuse(name, `a whole number above 0, not "${text}"`);
  }
  function credential(name: string): string | undefined {
    if (/[^\x20-\x7e]/.test(read(name) ?? '')) refuse(name, 'one line of ASCII');
    return read(name);
  }

  if (!/^https?:\/\//i.test(baseUrl) || !URL.canParse(baseUrl)) refuse('BASE_URL', 'an http:// or https:// URL');
  if (!headerLines(read('HEADERS')).every((line) => HEADER.test(line)))
    refuse('HEADERS', 'lines of the form "Name: Value"');
  const named = variables.COPILOT_MODEL?.trim() || undefined;
  const configured = read('MODEL_ID') ?? named ?? read('WIRE_MODEL');
  const model = chosenModel || configured || '';
  if (!model) faults.push('A provider needs a model. Set COPILOT_MODEL.');
  const command = read('API_KEY_COMMAND');

  const provider: Provider = {
    type: oneOf('TYPE', TYPES),
    baseUrl,
    model,
    // The wire name stands for the configured model alone.
    wireModel: model === configured ? (read('WIRE_MODEL') ?? named ?? model) : model,
    wireApi: oneOf('WIRE_API', WIRE_APIS),
    azureApiVersion: read('AZURE_API_VERSION'),
    apiKey: credential('API_KEY'),
    bearerToken: credential('BEARER_TOKEN'),
    keyCommand: command ? { command, variables, cwd } : undefined,
    headers: headersIn(read('HEADERS')),
    maxPromptTokens: count('MAX_PROMPT_TOKENS'),
    maxOutputTokens: count('MAX_OUTPUT_TOKENS'),
  };
  return faults.length > 0 ? { ...provider, fault: faults.join(' ') } : provider;
}

/** Where requests go, for showing and storing: without the password or query that a URL may hold. */
export function addressOf({ baseUrl }: Pick<Provider, 'baseUrl'>): string {
  if (!URL.canParse(baseUrl)) return 'an invalid URL';
  const { origin, pathname } = new URL(baseUrl);
  return origin + pathname.replace(/\/+$/, '');
}
