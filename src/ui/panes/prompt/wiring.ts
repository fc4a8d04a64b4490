import type { Runner, RunnerState } from '../../../agent/runner';
import { Runners } from '../../../agent/runners';
import type { App } from '../../app';
import { Composer } from './composer';
import type { WorkOptions } from './prompting';
import { QuestionDialogs } from './questions';

/** Connects the runners to the dashboard's state. */
export function wire(app: App, options: WorkOptions) {
  const seen = new WeakMap<Runner, RunnerState>();
  const questions = new QuestionDialogs(app);
  const composer = new Composer(app);
  /** The session whose prompt had the focus in the last frame. */
  let focusedOn: string | undefined;

  function onChange(runner: Runner): void {
    const { state } = runner;
    const before = seen.get(runner);
    const isShown = runner.ref.id === app.session?.ref.id;
    seen.set(runner, state);
    const about = isShown || state.failure?.startsWith('Session ') ? '' : `Session ${runner.ref.id.slice(0, 8)}: `;
    if (state.failure && state.failure !== before?.failure) app.say(about + state.failure, 'error');
    else if (state.notices.length > (before?.notices.length ?? 0)) app.say(about + state.notices.at(-1), 'warning');
    // Text leaves the overlay when it enters the log, and must not vanish for a frame in between.
    if (isShown && ((before?.text && !state.text) || (before?.sending && !state.sending))) app.session?.check();
    if (isShown && before?.isRunning && !state.isRunning) composer.refresh(runner);
    if (state.unsent.length > 0) app.prompting.draftOf(runner.ref.id).restore(runner.takeUnsent().join('\n\n'));
    app.changed();
  }

  const runners = new Runners(app.environment, { ...options, onChange });

  function sync(): void {
    const ref = app.session?.ref;
    let runner = ref && runners.find(ref.id);
    const isWriting = ref && app.focus === 'prompt';
    if (isWriting && ref.id !== focusedOn) {
      try {
        if (runner && !runner.state.isRunning) runner.refresh();
        runner ??= runners.open(ref);
        composer.refresh(runner);
      } catch (error) {
        app.fail(error);
      }
    }
    focusedOn = isWriting ? ref.id : undefined;
    questions.sync(runner);
  }

  return { runners, composer, sync };
}
