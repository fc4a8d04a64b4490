// Carry: of what an agent had learned before a cut and used just after it, the share that a context still holds.
// It needs no model and no reference summary. `events` is a parsed events.jsonl, and a cut is an index into it.
// It counts strings, not meaning: a bare list of names scores well, and a wrong next step costs nothing. So compare at
// equal tokens, and use it as a floor.

const FILE =
  /^[\w.-]*[a-z_][\w.-]*\.(?:[cm]?[jt]sx?|jsonl?|md|py|go|rs|cs|csproj|xaml|ps1|sh|ya?ml|toml|txt|html|css|xml|sql|log|png|svg|java|kt|swift|rb|php|lua|[ch](?:pp)?)$/i;
const NAME = /[a-z][A-Z]|[A-Za-z][_-][A-Za-z\d]|[A-Za-z]\d|\d[A-Za-z]/;
const ADDRESS = /^\d+(?:\.\d+){2,}$/;
const SHELLS = ['bash', 'powershell', 'local_shell'];

/** A call's arguments as plain text, without the captions that are only shown to the user. */
const flat = (value) =>
  typeof value === 'object' && value
    ? Object.entries(value)
        .flatMap(([key, it]) => (key === 'description' || key === 'intent' ? [] : flat(it)))
        .join('\n')
    : String(value ?? '');

/** Ignores case, quotes, spacing and the kind of slash. */
const plain = (text) => text.toLowerCase().replace(/\\+/g, '/').replace(/["'`]/g, '').replace(/\s+/g, ' ');
/** Also ignores folders, so that a command matches with absolute or relative paths. */
const folderless = (text) => plain(text).replace(/ [^ ]*\//g, ' ');

/** The main agent's conversation: `{at, kind, text}`, kind being system, prompt, say, call, result or summary. */
export function conversation(events) {
  return events.flatMap(({ type, data = {}, agentId }, at) => {
    if (agentId || data.parentToolCallId) return [];
    if (type === 'system.message') return { at, kind: 'system', text: data.content ?? '' };
    if (type === 'user.message') return { at, kind: 'prompt', text: data.content ?? '', sent: data.transformedContent };
    if (type === 'session.compaction_complete' && data.success)
      return { at, kind: 'summary', text: data.summaryContent ?? '' };
    if (type === 'tool.execution_complete')
      return { at, kind: 'result', id: data.toolCallId, text: flat(data.result?.content ?? data.error?.message) };
    if (type !== 'assistant.message') return [];
    const calls = (data.toolRequests ?? []).filter(({ name }) => name !== 'report_intent');
    return [
      { at, kind: 'say', text: data.content ?? '' },
      ...calls.map(({ toolCallId: id, name, arguments: args }) => ({
        at,
        kind: 'call',
        id,
        name,
        args,
        text: flat(args),
      })),
    ];
  });
}

/** The distinctive words of a text, as a map from the lower-case word to `file` or `name`. */
export function termsOf(text) {
  const terms = new Map();
  for (const [word] of text.matchAll(/\w[\w.-]{3,78}\w/g)) {
    if (FILE.test(word)) terms.set(word.toLowerCase(), 'file');
    else if (ADDRESS.test(word)) terms.set(word, 'name');
    else
      for (const part of word.split('.'))
        if (part.length >= 5 && NAME.test(part)) terms.set(part.toLowerCase(), 'name');
  }
  return terms;
}

/** The first commands of a shell call, each up to its pipe, if it has three words or more. */
const commandsOf = ({ name, args }) =>
  (SHELLS.includes(name) ? String(args?.command ?? '') : '')
    .split(/;|&&|\n/, 4)
    .map((part) => folderless(` ${part.split(/\||\d?>|<</)[0]}`).trim())
    .filter(
      (it) => /^[a-z][\w.-]* \S+ \S/.test(it) && !/^(?:cd|echo|write-host|set-location|import|from|if|for) /.test(it),
    );

/** A call without the file text that it writes, which the agent can read again. */
const aimOf = ({ name, args, text }) =>
  name === 'apply_patch'
    ? (text.match(/^\*\*\* .*/gm) ?? []).join('\n')
    : flat(typeof args === 'object' ? { ...args, old_str: '', new_str: '', file_text: '' } : args);

/** Terms and commands found in two or more projects, which a model knows anyway. Give one array of logs for each project. */
export function commonTerms(projects) {
  const [once, common] = [new Set(), new Set()];
  for (const logs of projects) {
    const items = logs.flatMap(conversation);
    const terms = new Set(items.flatMap((item) => [...termsOf(item.text).keys(), ...commandsOf(item)]));
    for (const term of terms) (once.has(term) ? common : once).add(term);
  }
  return common;
}

/**
 * Where to cut, as `{cut, kind}`: before each prompt (`turn`), and every `step` calls within a turn (`mid`), once the
 * conversation has `minChars` characters. None lies after the log's own first compaction.
 */
export function cutsOf(events, { step = 10, minChars = 60_000 } = {}) {
  const cuts = [];
  let [chars, calls, previous] = [0, 0];
  for (const { at, kind, text } of conversation(events)) {
    if (kind === 'summary') break;
    if (kind === 'system') continue;
    const isTurn = kind === 'prompt' && calls > 0;
    const isMid = kind === 'say' && previous === 'result' && calls >= step;
    if (chars >= minChars && (isTurn || isMid)) {
      cuts.push({ cut: at, kind: isTurn ? 'turn' : 'mid' });
      calls = 0;
    }
    chars += text.length;
    if (kind === 'call') calls++;
    previous = kind;
  }
  return cuts;
}

/**
 * What the next `calls` tool calls took from before the cut, as `{term, kind}` with kind file, name or command.
 * Left out: `common` terms, what survives any compaction (system prompt, earlier prompts, working folder), and what a
 * later result or prompt showed before its use. It stops at a real compaction.
 */
export function needsAt(events, cut, { calls = 20, common = new Set() } = {}) {
  const items = conversation(events);
  const before = items.filter(({ at }) => at < cut);
  const isFree = ({ kind }) => kind === 'system' || kind === 'prompt';
  const known = new Set(
    before.filter((it) => !isFree(it)).flatMap((it) => [...termsOf(it.text).keys(), ...commandsOf(it)]),
  );
  const given = [
    plain([events[0].data?.context?.cwd, ...new Set(before.filter(isFree).map(({ text }) => text))].join('\n')),
  ];
  const needs = new Map();
  for (const item of items.slice(before.length)) {
    if (item.kind === 'summary') break;
    if (isFree(item) || item.kind === 'result') given.push(plain(item.sent ?? item.text));
    if (item.kind !== 'call') continue;
    if (calls-- === 0) break;
    for (const [term, kind] of [...termsOf(aimOf(item)), ...commandsOf(item).map((it) => [it, 'command'])])
      if (known.has(term) && !common.has(term) && !given.some((text) => text.includes(term))) needs.set(term, kind);
  }
  return Array.from(needs, ([term, kind]) => ({ term, kind }));
}

/** The needs that a context does not hold. */
export function missed(needs, context) {
  const [words, commands] = [plain(context), folderless(context)];
  return needs.filter(({ term, kind }) => !(kind === 'command' ? commands : words).includes(term));
}

/** The share of the needs that a context holds, from 0 to 1. NaN without needs. */
export const carry = (needs, context) => 1 - missed(needs, context).length / needs.length;

/**
 * A baseline: the last `tokens` of the conversation before the cut, word for word, less the prompts, which are
 * replayed anyway. With `keepResults`, all but that many tool results are blanked first (observation masking).
 */
export function baseline(events, cut, tokens, { keepResults = Infinity, count = (text) => text.length / 4 } = {}) {
  const kept = [];
  for (const { kind, name, text } of conversation(events.slice(0, cut)).reverse()) {
    if (kind === 'system' || kind === 'prompt' || !text) continue;
    const line =
      kind === 'call' ? `${name} ${text}\n` : kind === 'result' && keepResults-- <= 0 ? '[omitted]\n' : `${text}\n`;
    const cost = count(line);
    kept.push(cost > tokens ? line.slice(Math.ceil(line.length * (1 - tokens / cost))) : line);
    if ((tokens -= cost) <= 0) break;
  }
  return kept.reverse().join('');
}
