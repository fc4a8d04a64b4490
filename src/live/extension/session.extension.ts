/** The extension that sends prompts, stops turns, compacts, and answers the agent's own questions. */
import type { SessionEvent } from '@github/copilot-sdk/extension';
import { fieldsOf, listOf, optionalText, textOf } from '../../base/fields';
import type { Method } from '../protocol';
import { type Handler, runExtension, type Service } from './service';

const OUTPUT_TAIL = 2000;
/** For each kind of question: the method that answers it, and its parameter. */
const REPLIES = {
  elicitation: ['ui.handlePendingElicitation', 'result'],
  user_input: ['ui.handlePendingUserInput', 'response'],
  exit_plan_mode: ['ui.handlePendingExitPlanMode', 'response'],
} as const;

/** Until its turn has started, a prompt must not be steered by the next one. */
const STARTS_WITHIN_MS = 30_000;
let sentAt = 0;

const queueOf = async (service: Service) => listOf((await service.call('queue.pendingItems')).items).map(fieldsOf);

async function readQueue(service: Service): Promise<void> {
  const items = await queueOf(service).catch(() => []);
  service.update({
    queue: items.map((item) => ({ messageId: textOf(item.messageId), text: textOf(item.displayText) })),
  });
}

async function readTasks(service: Service): Promise<void> {
  const tasks = listOf((await service.call('tasks.list').catch(() => undefined))?.tasks).map(fieldsOf);
  const running = tasks.filter(
    ({ type, status, executionMode }) => type === 'shell' && status === 'running' && executionMode !== 'sync',
  );
  service.update({ background: running.map(({ id, command }) => ({ id: textOf(id), command: textOf(command) })) });
}

function turnFollower(service: Service): (event: Required<SessionEvent>) => void {
  /** Autopilot pauses between its rounds, and the turn goes on. */
  let isAutopilot = false;
  const endTurn = (wasStopped: boolean) => {
    if (!service.state.isBusy) return;
    sentAt = 0;
    service.update({ isBusy: false });
    service.tell({ kind: 'idle', wasStopped });
  };
  return ({ type, data, agentId }) => {
    if (type === 'tool.execution_partial_result')
      service.tell({
        kind: 'output',
        callId: textOf(data.toolCallId),
        tail: textOf(data.partialOutput).slice(-OUTPUT_TAIL),
      });
    if (agentId) return;
    if (/^(?:user\.message|assistant\.turn_start)$/.test(type) && !service.state.isBusy)
      service.update({ isBusy: true });
    switch (type) {
      case 'user.message': {
        isAutopilot = data.agentMode === 'autopilot';
        const isSteering = data.delivery === 'steering' || Boolean(data.isAutopilotContinuation);
        return service.tell({ kind: 'prompt', messageId: textOf(data.messageId), isSteering });
      }
      case 'assistant.message':
        return data.content && service.tell({ kind: 'reply', text: textOf(data.content) });
      case 'session.task_complete':
        return data.summary && service.tell({ kind: 'reply', text: textOf(data.summary) });
      case 'session.error':
        return service.tell({ kind: 'error', text: textOf(data.message) });
      case 'pending_messages.modified':
        return void readQueue(service);
      case 'session.background_tasks_changed':
        return void readTasks(service);
      case 'assistant.idle':
      case 'session.idle':
        if (data.aborted || !isAutopilot) endTurn(data.aborted === true);
        break;
      case 'session.autopilot_stopped':
        endTurn(false);
        break;
      case 'session.compaction_start':
      case 'session.compaction_complete':
        service.update({ isCompacting: type === 'session.compaction_start' });
        break;
      default:
        if (!/^session\.(?:usage_info|model_change|tools_updated|snapshot_rewind|truncation)$/.test(type)) return;
    }
    service.tell({ kind: 'contextChanged' });
  };
}

const handlersOf = (service: Service): Partial<Record<Method, Handler>> => ({
  send: {
    needs: ['send'],
    async run({ prompt, attachments, isSteering }) {
      // Copilot holds its queue for as long as a command runs in the background, which a server does for good.
      const { isBusy, isCompacting } = service.state;
      const isIdle = !isBusy && !isCompacting && Date.now() - sentAt > STARTS_WITHIN_MS;
      const mode = isSteering || isIdle ? 'immediate' : 'enqueue';
      sentAt = Date.now();
      return (await service.call('send', { prompt: textOf(prompt), attachments: listOf(attachments), mode })).messageId;
    },
  },
  withdraw: {
    needs: ['queue.pendingItems', 'queue.removeAt'],
    async run({ messageId }) {
      const item = (await queueOf(service)).find((queued) => queued.messageId === textOf(messageId));
      return item !== undefined && (await service.call('queue.removeAt', { id: item.id })).removed === true;
    },
  },
  stop: {
    needs: ['abort'],
    async run({ tasks }) {
      if (!tasks) await service.call('abort', { reason: 'user_initiated' });
      for (const id of listOf(tasks)) await service.call('tasks.cancel', { id: textOf(id) });
      await readTasks(service);
    },
  },
  context: {
    needs: ['metadata.contextInfo'],
    run: async () =>
      (await service.call('metadata.contextInfo', { promptTokenLimit: 0, outputTokenLimit: 0 })).contextInfo,
  },
  compact: {
    needs: ['history.compact'],
    run: ({ focus }) => service.call('history.compact', { customInstructions: optionalText(focus), trigger: 'manual' }),
  },
  reply: {
    needs: [REPLIES.elicitation[0]],
    async run({ id, response }) {
      const kind = service.state.pending.find((open) => open.id === id)?.kind;
      if (!kind || kind === 'permission') return false;
      const [method, parameter] = REPLIES[kind];
      return (await service.call(method, { requestId: id, [parameter]: response })).success === true;
    },
  },
});

await runExtension({}, async (service) => {
  service.follow(['elicitation', 'user_input', 'exit_plan_mode'], turnFollower(service));
  const now = await service.call('metadata.isProcessing').catch(() => undefined);
  service.update({ isBusy: service.state.isBusy ?? now?.processing === true });
  await service.serve('session', handlersOf(service));
});
