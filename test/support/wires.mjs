// Each provider's wire format. `read` turns a request body into plain messages. `whole` and `stream` turn a reply,
// `{pieces, calls, reasoning, isCutOff, input, output, model}`, into a body or a list of server-sent events.

export const textOf = ({ content }) =>
  typeof content === 'string' ? content : (content ?? []).map((part) => part.text ?? '').join('');

const partsOf = ({ content }, type) => (Array.isArray(content) ? content.filter((part) => part.type === type) : []);
const typed = (events) => events.map((event) => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);

const chatFinish = ({ calls, isCutOff }) => (isCutOff ? 'length' : calls.length ? 'tool_calls' : 'stop');
const chatUsage = ({ input, output }) =>
  input === undefined ? undefined : { prompt_tokens: input, completion_tokens: output, total_tokens: input + output };
const chatCalls = ({ calls }) =>
  calls.map(({ id, name, json, signature }, index) => ({
    index,
    id,
    type: 'function',
    function: { name, arguments: json },
    extra_content: signature && { google: { thought_signature: signature } },
  }));

const completions = {
  read: (body) =>
    body.messages.map((message) => ({
      role: message.role === 'developer' ? 'system' : message.role,
      text: textOf(message),
      images: partsOf(message, 'image_url').length,
      calls: (message.tool_calls ?? []).map((call) => ({ id: call.id, name: call.function?.name })),
      callId: message.tool_call_id,
    })),
  whole: (reply) => ({
    id: 'reply',
    created: 1,
    model: reply.model,
    object: 'chat.completion',
    choices: [
      {
        index: 0,
        message: {
          role: 'assistant',
          content: reply.pieces.join('') || null,
          tool_calls: reply.calls.length ? chatCalls(reply) : undefined,
        },
        finish_reason: chatFinish(reply),
      },
    ],
    usage: chatUsage(reply),
    copilot_usage: reply.bill,
  }),
  stream(reply) {
    const deltas = [
      ...(reply.reasoning ? [{ [reply.reasoningField ?? 'reasoning_content']: reply.reasoning }] : []),
      ...reply.pieces.map((content) => ({ content })),
      ...chatCalls(reply).map((call) => ({ tool_calls: [call] })),
    ];
    const head = { id: 'reply', created: 1, model: reply.model, object: 'chat.completion.chunk' };
    const chunks = [
      ...deltas.map((delta) => ({ ...head, choices: [{ index: 0, delta: { role: 'assistant', ...delta } }] })),
      {
        ...head,
        choices: [{ index: 0, delta: {}, finish_reason: chatFinish(reply) }],
        usage: chatUsage(reply),
        copilot_usage: reply.bill,
      },
    ];
    return [...chunks.map((chunk) => JSON.stringify(chunk)), '[DONE]'].map((data) => `data: ${data}\n\n`);
  },
};

const stopReason = ({ calls, isCutOff }) => (isCutOff ? 'max_tokens' : calls.length ? 'tool_use' : 'end_turn');
const anthropicHead = ({ model, input = 0, output }) => ({
  id: 'reply',
  type: 'message',
  role: 'assistant',
  model,
  usage: { input_tokens: input, output_tokens: output },
});

const anthropic = {
  read: (body) => [
    ...(body.system ? [{ role: 'system', text: textOf({ content: body.system }), images: 0, calls: [] }] : []),
    ...body.messages.flatMap((message) => {
      const results = partsOf(message, 'tool_result').map((part) => ({
        role: 'tool',
        text: textOf(part),
        images: partsOf(part, 'image').length,
        calls: [],
        callId: part.tool_use_id,
      }));
      const calls = partsOf(message, 'tool_use').map(({ id, name }) => ({ id, name }));
      const rest = { role: message.role, text: textOf(message), images: partsOf(message, 'image').length, calls };
      return results.length && !rest.text ? results : [...results, rest];
    }),
  ],
  whole: (reply) => ({
    ...anthropicHead(reply),
    content: [
      ...(reply.pieces.length ? [{ type: 'text', text: reply.pieces.join('') }] : []),
      ...reply.calls.map(({ id, name, json }) => ({ type: 'tool_use', id, name, input: JSON.parse(json) })),
    ],
    stop_reason: stopReason(reply),
  }),
  stream(reply) {
    const blocks = [
      reply.reasoning && [
        { type: 'thinking', thinking: '' },
        [
          { type: 'thinking_delta', thinking: reply.reasoning },
          { type: 'signature_delta', signature: 'signed' },
        ],
      ],
      reply.pieces.length && [{ type: 'text', text: '' }, reply.pieces.map((text) => ({ type: 'text_delta', text }))],
      ...reply.calls.map(({ id, name, json }) => [
        { type: 'tool_use', id, name, input: {} },
        [{ type: 'input_json_delta', partial_json: json }],
      ]),
    ].filter(Boolean);
    return typed([
      { type: 'message_start', message: { ...anthropicHead(reply), content: [] } },
      ...blocks.flatMap(([content_block, deltas], index) => [
        { type: 'content_block_start', index, content_block },
        ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
        { type: 'content_block_stop', index },
      ]),
      { type: 'message_delta', delta: { stop_reason: stopReason(reply) }, usage: { output_tokens: reply.output } },
      { type: 'message_stop' },
    ]);
  },
};

const responses = {
  read: (body) =>
    body.input.map((item) => ({
      role:
        { function_call: 'assistant', function_call_output: 'tool', developer: 'system' }[item.role ?? item.type] ??
        item.role,
      text: textOf({ content: item.content ?? item.output }),
      images: partsOf(item, 'input_image').length,
      calls: item.type === 'function_call' ? [{ id: item.call_id, name: item.name }] : [],
      callId: item.type === 'function_call_output' ? item.call_id : undefined,
    })),
  whole({ pieces, calls, isCutOff, model, input = 0, output }) {
    const content = [{ type: 'output_text', text: pieces.join(''), annotations: [] }];
    const items = [
      ...(pieces.length ? [{ type: 'message', id: 'message', role: 'assistant', content }] : []),
      ...calls.map(({ id, name, json }) => ({ type: 'function_call', id, call_id: id, name, arguments: json })),
    ];
    return {
      id: 'reply',
      object: 'response',
      created_at: 1,
      model,
      status: isCutOff ? 'incomplete' : 'completed',
      incomplete_details: isCutOff ? { reason: 'max_output_tokens' } : null,
      output: items.map((item) => ({ ...item, status: 'completed' })),
      usage: { input_tokens: input, output_tokens: output, total_tokens: input + output },
    };
  },
  stream(reply) {
    const response = responses.whole(reply);
    return typed([
      { type: 'response.created', response: { ...response, status: 'in_progress', output: [] } },
      ...response.output.flatMap((item, output_index) => [
        { type: 'response.output_item.added', output_index, item },
        ...(item.type === 'message' ? reply.pieces : []).map((delta) => ({
          type: 'response.output_text.delta',
          item_id: item.id,
          output_index,
          content_index: 0,
          delta,
        })),
        { type: 'response.output_item.done', output_index, item },
      ]),
      { type: `response.${response.status}`, response },
    ]);
  },
};

/** By the end of the request's path. Azure speaks the first two. */
export const WIRES = { '/chat/completions': completions, '/responses': responses, '/v1/messages': anthropic };
