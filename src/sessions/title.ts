import { fieldsOf, textOf } from '../base/fields';
import { oneLine } from '../base/text/inert';
import { mask } from '../base/text/mask';
import { takeColumns } from '../base/text/width';
import { hasFailed } from '../events/calls';
import { baseName } from '../events/paths';
import { titleOf } from '../events/summary-text';
import type { CacheFolders } from '../store/cache';
import type { SessionRef } from '../store/home/layout';
import type { FinishedCall } from '../store/index/fold';
import type { ReadEntry } from '../store/index/messages';
import type { SessionIndex } from '../store/index/session-index';
import { withIndex } from '../store/index/session-index';

const TITLE_COLUMNS = 48;
/** A changed file says as much about a turn as this many other calls. */
const CHANGE_WEIGHT = 5;

const words = (list: string) => list.trim().split(/\s+/).join('|').replaceAll('_', ' ');
const LEAD_IN = new RegExp(
  `^(?:(?:${words(`hi hey hello thanks thank_you ok okay yes yeah right so now next then also and well great please pls
    good_(?:morning|afternoon|evening) claude copilot let'?s let_us can_you could_you would_you will_you help_me go_ahead_and
    i_think i(?:'d|_would)_like(?:_you)?(?:_to)? i_(?:want|need)(?:_you)?_to we_(?:should|need_to|have_to) (?:additional_)?context:`)})(?![\\w'/-])|${words(
    '你好 您好 好的 谢谢 请你 请 麻烦你 麻烦 帮我 帮忙 能不能 可以帮我 现在 接下来 然后 我想 我需要',
  )}|[\\s,.!:，。！：#>*-])+`,
  'i',
);
/** Words that name no work. */
const PLAIN_WORD = new RegExp(
  `^(?:${words(`a an the this that these those it its they them there here all any some of in on at to for with from by as and or but
    if so is are was were be do does did not no i we you me my our your what where when which who how why about more just
    again first next now up off out left leave pick go going keep continue resume resumed session try retry think through
    real really please thanks done work works worked finally good great nice cool looks sounds man oh`)})$`,
  'i',
);
const CLAUSE_END = /[,;:，；：]|\s[-–—(]|\s(?:that|which|so|when|because|but|if|and then|then)\s/g;

/** How many things a sentence names. Two Chinese characters count as a word. */
const substanceOf = (sentence: string): number =>
  (sentence.match(/\p{sc=Han}{2}|(?:(?!\p{sc=Han})[\p{L}\p{N}_./'-]){2,}/gu) ?? []).filter(
    (word) => !PLAIN_WORD.test(word),
  ).length;

export const withoutGreeting = (prompt: string): string => prompt.replace(LEAD_IN, '');

/** The first sentence of a prompt that names some work, without its greeting. Undefined for `yes`, `go on` and the like. */
export const requestIn = (prompt: string): string | undefined =>
  prompt
    .slice(0, 1000)
    .split(/[.!?](?:\s|$)|[。！？\n]/)
    .map((sentence) => withoutGreeting(oneLine(sentence)))
    .find((sentence) => substanceOf(sentence) >= 2);

/** Cuts at the end of a clause if that leaves enough, and otherwise after a word that means something. */
function shortened(request: string): string {
  const sentence = request.replace(/[`*]/g, '');
  const fitting = takeColumns(sentence, TITLE_COLUMNS);
  if (fitting === sentence) return sentence;
  const clause = [...sentence.matchAll(CLAUSE_END)].findLast(({ index }) => index <= fitting.length);
  if (clause && substanceOf(sentence.slice(0, clause.index)) >= 3) return sentence.slice(0, clause.index);
  const kept = (/[!-~]/.test(sentence.charAt(fitting.length)) ? fitting.replace(/\s+[!-~]*$/, '') : fitting)
    .trim()
    .split(' ');
  while (kept.length > 1 && PLAIN_WORD.test(kept.at(-1) as string)) kept.pop();
  return kept.join(' ');
}

/** A prompt that gives a login or a key names no work, and must not end up in a list or a file name. */
const SECRET =
  /\b(?:pass(?:word|wd|code)?|pwd|login|user(?:name)?|token|secret)\s*(?:is\b|[:=])|(?:密码|账号|用户名)\s*[是为:：]|\S@\S+\.\w|\[redacted\]/i;
const COMMIT_SUBJECT =
  /\bgit [^;&|\n]{0,200}?\bcommit\b[^;&|\n]{0,60}? -a?m\s*(?:"\$\(cat <<\s*'?\w+'?\s*|@?["']\s*)(?:\w+(?:\([^)]*\))?!?: )?([^"\n]{1,200}?)(?:'(?:\s|$)|["\n])/;
/** How many of a request's calls are read for the model's own name for the work. */
const NAMING_CALLS = 30;
const TITLE_TURNS = 200;

interface Request {
  text?: string;
  work: number;
  calls: FinishedCall[];
}

/** What the model called this work: the subject of its last commit, the intent under which it changed the most, or the last task that it handed out. */
function modelsNameFor(calls: readonly FinishedCall[], read: ReadEntry): string | undefined {
  const argsOf = (call: FinishedCall) => {
    const entry = read(call.call);
    return fieldsOf(entry?.kind === 'callStart' && entry.call.args);
  };
  const commits = calls.filter((call) => call.command?.includes('git ') && !hasFailed(call)).slice(-NAMING_CALLS);
  const subjects = commits.flatMap(
    (call) => COMMIT_SUBJECT.exec(textOf(argsOf(call).command).slice(0, 4000))?.[1] ?? [],
  );
  const intents: { call: FinishedCall; work: number }[] = [];
  for (const call of calls) {
    if (call.name === 'report_intent') intents.push({ call, work: 0 });
    const last = intents.at(-1);
    if (last && call.files && !call.isRead) last.work++;
  }
  const [busiest] = intents.filter(({ work }) => work > 0).sort((a, b) => b.work - a.work);
  const tasks = calls
    .filter(({ name }) => name === 'task')
    .slice(-NAMING_CALLS)
    .map(argsOf);
  const task = tasks.findLast(({ agent_type: type }) => type !== 'explore');
  const names = [...subjects.reverse(), textOf(busiest && argsOf(busiest.call).intent), textOf(task?.description)];
  return names.map((name) => oneLine(mask(name))).find((name) => substanceOf(name) >= 2);
}

/**
 * A short title for the request that led to the most work from `fromTurn` on: in the model's words if it named that
 * work, or else in the user's, or else from the files. A prompt such as `yes` counts for the request before it. Empty
 * if there is nothing to go by.
 */
export function titleOfWork(index: SessionIndex, read: ReadEntry, fromTurn = 1): string {
  const turns = index.list('turns');
  const requests: Request[] = [{ work: 0, calls: [] }];
  const ofTurn: Request[] = [];
  for (const { number, excerpt, offset } of turns.slice(-TITLE_TURNS)) {
    const text = SECRET.test(excerpt) ? undefined : requestIn(excerpt);
    if (text) requests.push({ text, work: 0, calls: [] });
    if (number >= fromTurn && offset >= index.facts.clearedAt) (ofTurn[number] = requests.at(-1) as Request).work++;
  }
  for (const call of index.list('calls')) if (!call.isAgent) ofTurn[call.turn]?.calls.push(call);
  const changes = index.read('changes').filter(({ turn }) => ofTurn[turn]);
  for (const { turn } of changes) (ofTurn[turn] as Request).work += CHANGE_WEIGHT;
  const ranked = requests
    .filter(({ work }) => work > 0)
    .sort((a, b) => b.work + b.calls.length - a.work - a.calls.length);
  const files = [...new Set(changes.map(({ path }) => baseName(path)))].slice(0, 3).join(', ');
  const named = modelsNameFor(ranked[0]?.calls ?? [], read) ?? ranked.find(({ text }) => text)?.text;
  const described = ranked[0]?.calls.findLast(({ description }) => description)?.description;
  const opening = turns.find(({ excerpt }) => !SECRET.test(excerpt))?.excerpt ?? '';
  const title = shortened(named ?? (files ? `Changes to ${files}` : (described ?? opening)));
  return title
    .replace(/[\s,;:，；：]+$/, '')
    .replace(/^[a-z](?=[a-z]*(?:\/[a-z]+)?\s)/, (letter) => letter.toUpperCase());
}

/** The title of the last checkpoint, which is most often a model's, or else that of the work. */
export const titleOfSession = (folders: CacheFolders, ref: SessionRef): Promise<string> =>
  withIndex(folders, ref, (index, log) => {
    const last = index.list('compactions').at(-1);
    const entry = last && log.entryAt(last);
    const written = entry?.kind === 'compactionEnd' ? oneLine(mask(titleOf(entry.summary))) : '';
    return requestIn(written) ? shortened(written) : titleOfWork(index, log.entryAt);
  });
