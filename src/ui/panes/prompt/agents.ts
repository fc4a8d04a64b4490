import type { EngineName } from '../../../agent/engine';
import { summaryOf } from '../../../agent/engine';
import type { Runner } from '../../../agent/runner';
import type { RunnerState } from '../../../agent/runner-state';
import { Runners } from '../../../agent/runners';
import { oneLine } from '../../../base/text/inert';
import type { Link } from '../../../live/link';
import { Links } from '../../../live/links';
import { shortId } from '../../../store/home/layout';
import { bodyOf, markdown, plain } from '../../dialogs/dialog';
import type { Viewer } from '../../session/viewer';
import type { ComposerNeeds } from './composer';
import { Composer } from './composer';
import type { Drafts } from './draft';
import { commandsOn } from './engine-commands';
import type { QuestionNeeds } from './questions';
import { QuestionDialogs } from './questions';
import { LiveWatch } from './watch';

export interface AgentNeeds extends ComposerNeeds, QuestionNeeds {
  viewer: Viewer;
}

export interface WorkOptions {
  engine?: EngineName;
  model?: string;
  allowAll?: boolean;
}

/** Starts the runners, and shows what they do. */
export function startAgents(needs: AgentNeeds, drafts: Drafts, options: WorkOptions) {
  const { environment, viewer, focus, status, shell, dialogs } = needs;
  const seen = new WeakMap<Runner, RunnerState>();
  const composer = new Composer(needs, drafts);
  const questions = new QuestionDialogs(needs, drafts, composer);
  /** The session whose prompt had the focus in the last frame. */
  let focusedOn: string | undefined;
  /** So that a session whose runner cannot be made is not tried in each frame. */
  let openedFor: string | undefined;

  /** What one of Copilot's commands has printed may not fit the status line. */
  async function tell(notice: string, isShown: boolean): Promise<void> {
    if (!isShown || !notice.trim().includes('\n')) return status.say(notice, 'warning');
    // Some are Markdown, and others are laid out with spaces.
    const body = bodyOf(/^\*\*/m.test(notice) ? markdown(notice) : plain(notice));
    await dialogs.ask(() => ({ title: 'Copilot says', isSmall: true, body }));
  }

  function onChange(runner: Runner): void {
    const { state } = runner;
    const before = seen.get(runner);
    const isShown = runner.ref.id === viewer.session?.ref.id;
    seen.set(runner, state);
    const about =
      isShown || state.failure?.includes(shortId(runner.ref.id)) ? '' : `Session ${shortId(runner.ref.id)}: `;
    if (state.failure && state.failure !== before?.failure) status.say(about + state.failure, 'error');
    else if (state.notices.length > (before?.notices.length ?? 0)) void tell(about + state.notices.at(-1), isShown);
    // A connected Copilot tells of its question before its log does.
    if (!isShown && state.question?.id && state.question !== before?.question)
      status.say(`${about}${oneLine(summaryOf(state.question))}`, 'warning');
    // Text leaves the overlay when it enters the log, and must not vanish for a frame in between.
    if (isShown && ((before?.text && !state.text) || (before?.sending && !state.sending))) viewer.session?.check();
    if (isShown && before?.isRunning && !state.isRunning) composer.refresh(runner);
    if (state.unsent.length > 0) drafts.of(runner.ref.id).restore(runner.takeUnsent().join('\n\n'));
    shell.requestPaint();
  }

  function onLinkChange(link: Link): void {
    try {
      if (link.pending.length > 0 && !runners.find(link.ref.id)) onChange(runners.open(link.ref));
    } catch (error) {
      status.fail(error);
    }
    // The others' rows come from their logs.
    if (link.ref.id === viewer.session?.ref.id) shell.requestPaint();
  }

  const links = new Links(environment.home, onLinkChange);
  const runners = new Runners(environment, { ...options, isInteractive: true, onChange }, links);
  const watch = new LiveWatch(links, shell);

  function sync(): void {
    const ref = viewer.session?.ref;
    let runner = ref && runners.find(ref.id);
    const isWriting = ref && focus.pane === 'prompt';
    if (ref && (isWriting ? ref.id !== focusedOn : !runner && ref.id !== openedFor && links.of(ref.id).state)) {
      openedFor = ref.id;
      try {
        if (runner && !runner.state.isRunning) runner.refresh();
        runner ??= runners.open(ref);
        composer.refresh(runner);
      } catch (error) {
        status.fail(error);
      }
    }
    focusedOn = isWriting ? ref.id : undefined;
    watch.sync(viewer.session, runner);
    questions.sync(runner);
  }

  const commands = () => commandsOn(runners.find(viewer.session?.ref.id ?? ''), needs.commands);
  return { runners, composer, links, watch, commands, sync };
}

export type Agents = ReturnType<typeof startAgents>;
