import { UserError } from '../base/errors';
import { loadSettings } from '../base/settings/settings';
import { displayPath } from '../events/paths';
import { needsConsent, recordConsent } from '../model/consent';
import { addressOf, providerOf } from '../model/provider';
import { summarize } from '../store/catalog/summarize';
import { limitOf, onModel } from '../store/index/models';
import { realPathOf } from '../workspace/containment';
import type { Engine, EngineName, EngineOptions, PreparedPrompt, TurnListener, TurnRequest } from './engine';
import { agrees } from './engine';
import { describeLeftOut, describeReference, type ReferenceOptions } from './references/reference';
import { resolveReferences } from './references/resolve';

export type EngineContext = EngineOptions & { engine: EngineName | 'live' | undefined };

/** Stands for Copilot's own service in the record of who has had a session's history. */
const GITHUB = { baseUrl: 'https://github.com/copilot' };
/** The built-in system prompt and tools, with some instructions. */
const USUAL_OVERHEAD = 2000;
/** What is left of a full window once it is compacted. */
const COMPACTED_SHARE = 0.15;

export async function createEngine({ engine, ...options }: EngineContext): Promise<Engine> {
  if (engine === 'copilot') return (await import('./engines/copilot/engine')).createCopilotEngine(options);
  return new (await import('./engines/builtin/engine')).BuiltinEngine(options);
}

/** Asks before a history goes to a provider that has not had it. Copilot's own sessions may always go back to Copilot. */
export async function agreeToSend(
  { environment, ref, engine }: EngineContext,
  isChange: boolean,
  { ask }: TurnListener,
): Promise<void> {
  const provider = providerOf(environment);
  const recipient = provider ?? GITHUB;
  if ((engine === 'builtin' || isChange) && needsConsent(ref, recipient)) {
    const name = provider ? addressOf(provider) : 'GitHub Copilot';
    const title = `Send this session’s history to ${name}`;
    if (!agrees(await ask({ kind: 'send', title, detail: 'ctxdeck has no record that it ran this session.' })))
      throw new UserError(`Nothing was sent, because this session’s history may not go to ${name}.`);
  }
  recordConsent(ref, recipient);
}

/** For before a `!command`, whose events would make a new session look like a history from elsewhere. */
export function keepConsent({ environment, ref }: EngineOptions): void {
  const recipient = providerOf(environment) ?? GITHUB;
  if (!needsConsent(ref, recipient)) recordConsent(ref, recipient);
}

/** How the references of the next prompt are read, and how much room they have once the history has made way. */
export async function referenceOptionsOf(
  { environment, ref, engine }: EngineContext,
  { cwd, addedFolders, model: chosen }: Pick<TurnRequest, 'cwd' | 'addedFolders' | 'model'>,
): Promise<ReferenceOptions> {
  if (engine === 'copilot' || engine === 'live') return { cwd, folders: addedFolders, delivery: 'paths' };
  const provider = providerOf(environment, chosen);
  const model = provider?.model;
  const { limits, compaction } = await loadSettings(environment);
  const { hasPrompt, tokens = Number.POSITIVE_INFINITY, ...logged } = summarize(ref);
  const limit = limitOf(onModel(logged, model), { limits, provider })?.tokens;
  const taken = USUAL_OVERHEAD + (hasPrompt && limit ? Math.min(tokens, COMPACTED_SHARE * limit) : 0);
  const budget = limit && Math.floor((limit * compaction.waitAt) / 100 - taken);
  return { cwd, folders: addedFolders, delivery: 'contents', model, budget };
}

export async function preparePrompt(
  text: string,
  context: EngineContext,
  request: Omit<TurnRequest, 'prompt'>,
  listener: TurnListener,
  piped?: string,
): Promise<PreparedPrompt> {
  if (!text.includes('@')) return { text, sent: text, attachments: [], images: [] };
  const options = { ...(await referenceOptionsOf(context, request)), piped, ref: context.ref, signal: request.signal };
  const allowOutside: string[] = [];
  const allowSecrets: string[] = [];

  async function agreeTo(verb: string, paths: string[], detail: string, why: string): Promise<string[]> {
    const names = paths.map((file) => displayPath(request.cwd, realPathOf(file) ?? file)).join(', ');
    if (!agrees(await listener.ask({ kind: 'read', title: `${verb} ${names}`, detail })))
      throw new UserError(`The prompt was not sent, because it refers to ${names}, ${why}.`);
    return paths;
  }

  for (;;) {
    const resolved = await resolveReferences(text, { ...options, allowOutside, allowSecrets });
    const { secrets, references, typos, sent, attachments, images } = resolved;
    const outside = resolved.outside.filter((file) => !allowOutside.includes(file));
    if (outside.length > 0)
      allowOutside.push(
        ...(await agreeTo('Read', outside, "It is outside the session's folders.", 'outside the session’s folders')),
      );
    else if (secrets.length > 0)
      allowSecrets.push(...(await agreeTo('Send', secrets, 'It may hold secrets.', 'which may hold secrets')));
    else {
      for (const reference of references)
        if (reference.warning || describeLeftOut(reference.leftOut)) listener.onNotice(describeReference(reference));
      for (const typo of typos) listener.onNotice(typo);
      return { text, sent, attachments, images };
    }
  }
}
