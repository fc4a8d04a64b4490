import type { EngineName } from '../../../agent/engine';
import type { Runner } from '../../../agent/runner';
import type { RunnerState } from '../../../agent/runner-state';
import { Runners } from '../../../agent/runners';
import { shortId } from '../../../store/home/layout';
import type { Viewer } from '../../session/viewer';
import type { ComposerNeeds } from './composer';
import { Composer } from './composer';
import type { Drafts } from './draft';
import type { QuestionNeeds } from './questions';
import { QuestionDialogs } from './questions';

export interface AgentNeeds extends ComposerNeeds, QuestionNeeds {
  viewer: Viewer;
}

export interface WorkOptions {
  engine?: EngineName;
  allowAll?: boolean;
}

/** Starts the runners, and shows what they do. */
export function startAgents(needs: AgentNeeds, drafts: Drafts, options: WorkOptions) {
  const { environment, viewer, focus, status, shell } = needs;
  const seen = new WeakMap<Runner, RunnerState>();
  const composer = new Composer(needs, drafts);
  const questions = new QuestionDialogs(needs, drafts, composer);
  /** The session whose prompt had the focus in the last frame. */
  let focusedOn: string | undefined;

  function onChange(runner: Runner): void {
    const { state } = runner;
    const before = seen.get(runner);
    const isShown = runner.ref.id === viewer.session?.ref.id;
    seen.set(runner, state);
    const about =
      isShown || state.failure?.includes(shortId(runner.ref.id)) ? '' : `Session ${shortId(runner.ref.id)}: `;
    if (state.failure && state.failure !== before?.failure) status.say(about + state.failure, 'error');
    else if (state.notices.length > (before?.notices.length ?? 0)) status.say(about + state.notices.at(-1), 'warning');
    // Text leaves the overlay when it enters the log, and must not vanish for a frame in between.
    if (isShown && ((before?.text && !state.text) || (before?.sending && !state.sending))) viewer.session?.check();
    if (isShown && before?.isRunning && !state.isRunning) composer.refresh(runner);
    if (state.unsent.length > 0) drafts.of(runner.ref.id).restore(runner.takeUnsent().join('\n\n'));
    shell.requestPaint();
  }

  const runners = new Runners(environment, { ...options, onChange });

  function sync(): void {
    const ref = viewer.session?.ref;
    let runner = ref && runners.find(ref.id);
    const isWriting = ref && focus.pane === 'prompt';
    if (isWriting && ref.id !== focusedOn) {
      try {
        if (runner && !runner.state.isRunning) runner.refresh();
        runner ??= runners.open(ref);
        composer.refresh(runner);
      } catch (error) {
        status.fail(error);
      }
    }
    focusedOn = isWriting ? ref.id : undefined;
    questions.sync(runner);
  }

  return { runners, composer, sync };
}
