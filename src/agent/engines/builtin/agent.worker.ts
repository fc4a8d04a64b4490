import { isDeepStrictEqual } from 'node:util';
import { Cancelled, explain, isExpected, UserError } from '../../../base/errors';
import type { Settings } from '../../../base/settings/settings';
import { mask, maskAll } from '../../../base/text/mask';
import { type CountTokens, estimateTokens, loadTokenizer } from '../../../base/text/tokens';
import { notify, serve } from '../../../base/threads';
import type { ToolCall } from '../../../events/entry';
import type { Provider } from '../../../model/provider';
import { learnKeys } from '../../../model/request';
import { withLog } from '../../../store/home/log';
import { IMAGE_TOKENS, MESSAGE_TOKENS } from '../../../store/index/messages';
import { limitOf, onModel, tokenFactorOf } from '../../../store/index/models';
import { SessionIndex } from '../../../store/index/session-index';
import type { PreparedPrompt } from '../../engine';
import { markUsed } from '../../session-changes';
import { fitOutput, outputBytesOf } from '../../tools/output';
import { toolsFor } from '../../tools/table';
import type { CallPlan, PreparedCall, ToolContext, ToolResult } from '../../tools/tool';
import { assertImagesFit, saveImage } from './images';
import { MaskGuard } from './mask-guard';
import { openLog } from './prepare-log';
import { Requester, type RequestOutcome } from './requester';
import type { StreamNotice } from './stream';
import { systemPrompt } from './system-prompt';
import { ContextWindow } from './window';

export type AgentNotice =
  StreamNotice | { kind: 'process'; pid: number | undefined } | { kind: 'output'; callId: string; tail: string };

/** No text has more tokens than bytes, so below this share of the limit an estimate decides as the tokenizer would. */
const ESTIMATED_SHARE = 0.15;
/** Longer than this many characters for each token of the limit, a prompt cannot fit, and is not worth counting. */
const HOPELESS_LENGTH = 20;

let window: ContextWindow;
let requester: Requester;
let turn: { place: ToolContext; provider: Provider; limit?: number; stop: AbortController };
let count: CountTokens = estimateTokens;
let system = '';
let prepared: PreparedCall;

const guard = new MaskGuard();
/** The last reply's calls, with their real arguments. Tools run from these, because keys are masked in the log. */
let lastCalls: ToolCall[] = [];

function prepare({ name, args }: ToolCall): PreparedCall {
  const tools = toolsFor(turn.place.isPlanMode);
  const tool = Object.hasOwn(tools, name) ? tools[name] : undefined;
  const mode = turn.place.isPlanMode ? ' in plan mode' : '';
  if (!tool) throw new UserError(`There is no tool "${name}"${mode}. There are: ${Object.keys(tools).join(', ')}.`);
  if (typeof args === 'string') throw new UserError('The arguments are not a JSON object. They may have been cut off.');
  guard.check({ name, args }, turn.place);
  return tool.prepare(args, turn.place);
}

/** The slow parts of a turn: reading, counting and calling the model. The main thread asks the user and writes the events. */
const service = {
  /** Gives the prompt limit. */
  async begin(where: Omit<ToolContext, 'outputBytes'>, provider: Provider, limits: Settings['limits']) {
    if (window?.index.ref.log !== where.ref.log)
      window = new ContextWindow(new SessionIndex(where.environment, where.ref));
    if (requester?.window !== window || !isDeepStrictEqual(requester.provider, provider))
      requester = new Requester(window, guard, provider);
    withLog(where.ref.log, (log) => window.follow(log));
    const { model, limit: loggedLimit } = window.context;
    const limit = limitOf(onModel({ model, loggedLimit }, provider.model), { limits, provider })?.tokens;
    turn = { place: { ...where, outputBytes: outputBytesOf(limit, 1) }, provider, limit, stop: new AbortController() };
    await learnKeys(provider, turn.stop.signal);
    return limit;
  },

  cancel: () => turn?.stop.abort(),

  /** Readies the log for a turn. It writes, so call it inside `changeSession`. */
  open(prompt: string) {
    const opened = openLog(turn.place, window);
    markUsed(turn.place.ref, window.index.timeline.turn === 0 ? mask(prompt) : undefined);
    return opened;
  },

  /** Masks the keys in a prompt and saves its images. It writes, so call it inside `changeSession`. */
  keep({ text, sent, attachments, images: given }: PreparedPrompt) {
    assertImagesFit(given, turn.provider);
    guard.notePrompt(text);
    return {
      ...guard.hide({ text, sent }),
      attachments: attachments.filter(({ path }) => !given.some((image) => image.path === path)),
      images: given.map((image) => ({
        original: image.path,
        path: saveImage(turn.place.ref, image),
        mimeType: image.mimeType,
      })),
    };
  },

  /** The size of the next request. With a prompt that is `coming`, that counts too. */
  async measure(coming?: { sent: string; images: number }) {
    const { place, provider, limit = Number.POSITIVE_INFINITY } = turn;
    system = guard.hide(systemPrompt(place));
    const schemas = JSON.stringify(toolsFor(place.isPlanMode));
    const size = (counter: CountTokens) =>
      withLog(place.ref.log, (log) => {
        window.follow(log);
        const weigh = (text: string) => Math.ceil(tokenFactorOf(provider.model) * (counter(text) + MESSAGE_TOKENS));
        const toolTokens = weigh(schemas);
        const added = coming ? weigh(coming.sent) + coming.images * IMAGE_TOKENS : 0;
        return {
          used: window.measure(log, { system, toolTokens }, provider.model, counter) + added,
          overhead: weigh(system) + toolTokens,
          coming: added,
          toolTokens,
          loggedModel: window.context.model,
          newSystem: window.systemText(log, window.context.systemPrompt) === system ? undefined : system,
        };
      });
    const isHopeless = (coming?.sent.length ?? 0) > HOPELESS_LENGTH * limit;
    const first = size(isHopeless ? estimateTokens : count);
    if (isHopeless || count !== estimateTokens || first.used < ESTIMATED_SHARE * limit) return first;
    count = await loadTokenizer();
    return size(count);
  },

  async request(): Promise<RequestOutcome> {
    const { place, limit, stop } = turn;
    const outcome = await requester.send(place, system, { signal: stop.signal, notify: notify<AgentNotice> });
    lastCalls = outcome.reply.calls;
    place.outputBytes = outputBytesOf(limit, lastCalls.length);
    return maskAll(outcome);
  },

  planCall(call: ToolCall): CallPlan {
    try {
      prepared = prepare(lastCalls.find(({ callId }) => callId === call.callId) ?? call);
    } catch (error) {
      prepared = { run: () => Promise.reject(error) };
    }
    // The question is not masked, so that it shows what will really run. It is never logged.
    const { run: _, permission, ...plan } = prepared;
    return { ...plan, permission: permission && { ...permission, request: maskAll(permission.request) } };
  },

  /** Runs the call that was planned last. */
  async runCall(callId: string): Promise<ToolResult> {
    const { place, stop } = turn;
    try {
      if (stop.signal.aborted) throw new Cancelled();
      const onProcess = (pid: number | undefined) => notify<AgentNotice>({ kind: 'process', pid });
      const onOutput = (tail: string) => notify<AgentNotice>({ kind: 'output', callId, tail: mask(tail) });
      const result = guard.hide(await prepared.run({ signal: stop.signal, onProcess, onOutput }));
      return { ...result, text: fitOutput(result.text, place) };
    } catch (error) {
      const why = isExpected(error) ? explain(error) : `The tool failed: ${explain(error)}`;
      return { ok: false, text: guard.hide(why) };
    }
  },
};

export type AgentService = typeof service;
serve(service);
