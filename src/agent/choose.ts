import type { Environment } from '../base/environment';
import { findProgram } from '../base/programs';
import { PRODUCER } from '../events/entry';
import { providerOf } from '../model/provider';
import type { SessionRef } from '../store/home/layout';
import { withLog } from '../store/home/log';
import { readChoices } from './choices';
import type { EngineName } from './engine';

const ENGINE_TITLES: Record<EngineName, string> = { builtin: 'the built-in engine', copilot: 'Copilot' };

const NEEDS: Record<EngineName, string> = {
  builtin:
    'set COPILOT_PROVIDER_BASE_URL and COPILOT_MODEL (and COPILOT_PROVIDER_API_KEY, if your provider needs a key)',
  copilot: 'install GitHub Copilot CLI (npm install -g @github/copilot) and sign in to it',
};

export interface EngineChoice {
  engine?: EngineName;
  /** With no engine: how to set one up, or what is wrong with the set-up. */
  problem?: string;
  /** The session last ran on the other engine. Show this before the next turn. */
  change?: string;
}

/** The engine that ran a session's first turn. Undefined if it has had none. */
export function makerOf(ref: SessionRef): EngineName | undefined {
  return withLog(ref.log, (log) => {
    let producer: string | undefined;
    for (const entry of log.entries()) {
      if (entry.kind === 'start') producer ??= entry.producer;
      if (entry.kind === 'prompt') return producer === PRODUCER ? 'builtin' : 'copilot';
    }
    return undefined;
  });
}

/** The engine of the next turn of a session, or of a new one. It reads little and writes nothing. */
export function chooseEngine(environment: Environment, ref?: SessionRef, wanted?: EngineName): EngineChoice {
  const isAvailable = (engine: EngineName) =>
    Boolean(engine === 'builtin' ? providerOf(environment) : findProgram('copilot', environment));
  const choices = ref && readChoices(ref);
  const maker = choices?.firstEngine ?? (ref && makerOf(ref));
  const candidates: EngineName[] = wanted ? [wanted] : [maker ?? 'builtin', 'builtin', 'copilot'];
  const engine = candidates.find(isAvailable);
  if (!engine) {
    const problem = wanted
      ? `To use ${ENGINE_TITLES[wanted]}, ${NEEDS[wanted]}.`
      : `Nothing is set up to run a prompt. Either ${NEEDS.builtin}, or ${NEEDS.copilot}.`;
    return { problem };
  }
  const problem = engine === 'builtin' ? providerOf(environment, choices?.model)?.fault : undefined;
  if (problem) return { problem };
  const last = choices?.lastEngine ?? maker;
  if (!last || last === engine) return { engine };
  const why = wanted ? 'as --engine asks' : engine === maker ? 'which made it' : 'since the other is not set up';
  return {
    engine,
    change: `This session last ran on ${ENGINE_TITLES[last]}. It goes on with ${ENGINE_TITLES[engine]}, ${why}.`,
  };
}
