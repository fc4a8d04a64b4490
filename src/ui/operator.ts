import type { Environment } from '../base/environment';
import { Cancelled, explain } from '../base/errors';
import type { Failure, Operator, Task, YesOrNo } from '../operations/operator';
import { plain } from './dialogs/dialog';
import type { Dialogs } from './dialogs/dialogs';
import type { Focus } from './focus';
import type { Prompting } from './panes/prompt/prompting';
import type { Picker } from './panes/sessions/picker';
import type { Viewer } from './session/viewer';
import type { Shell } from './shell';
import type { JobOptions, StatusBar } from './status-bar';

interface Needs {
  environment: Environment;
  picker: Picker;
  viewer: Viewer;
  prompting: Prompting;
  focus: Focus;
  dialogs: Dialogs;
  status: StatusBar;
  shell: Shell;
}

export const remarkOnFailures = (failures: readonly Failure[]): string =>
  failures[0] ? ` ${failures.length} failed: ${explain(failures[0].error)}` : '';

/** Runs operations for the dashboard, and remembers them for `u`. */
export class DashboardOperator implements Operator {
  readonly isDryRun = false;
  /** The sessions that each change of this run touched, oldest first. */
  readonly changes: string[][] = [];

  constructor(private readonly needs: Needs) {}

  get environment(): Environment {
    return this.needs.environment;
  }

  async confirm({ title, text, yes, no }: YesOrNo): Promise<boolean> {
    const answer = await this.needs.dialogs.askYesOrNo(title, plain(text), yes, no);
    if (answer === undefined) throw new Cancelled();
    return answer;
  }

  async edit(text: string, fileName: string): Promise<string> {
    const { editInEditor } = await import('../base/editor');
    return this.needs.shell.suspend(() => editInEditor(this.environment, text, fileName));
  }

  warn(text: string): void {
    this.needs.status.say(text, 'warning');
  }

  allowRetry(error: unknown): void {
    this.needs.status.fail(error);
  }

  release(id: string): Promise<void> {
    return this.needs.prompting.release(id);
  }

  wait<T>(label: string, work: (task: Task) => Promise<T>, options?: JobOptions): Promise<T> {
    return this.needs.status.runJob(label, work, options);
  }

  async change<T>(ids: readonly string[], label: string, work: (task: Task) => Promise<T>): Promise<T> {
    const { viewer, picker, status } = this.needs;
    for (const id of ids) await this.release(id);
    viewer.changing = ids;
    try {
      return await status.runJob(label, work, { awaitsEnd: true });
    } finally {
      // The catalog's thread takes those that have gone out of the caches.
      await picker.refresh([...ids]);
      viewer.changing = [];
      viewer.session?.check(true);
    }
  }

  /** Says what was done, and puts it in reach of `u`. */
  reportChange(ids: string[], text: string): void {
    const { focus, status } = this.needs;
    if (ids.length > 0) this.changes.push(ids);
    status.say(ids.length > 0 ? `${text} ${focus.pane === 'prompt' ? '/restore' : 'u'} takes it back.` : text);
  }

  /** The last change to this session was taken back in some other way than by `u`. */
  forgetChange(id: string): void {
    const at = this.changes.findLastIndex((ids) => ids.includes(id));
    const rest = this.changes[at]?.filter((other) => other !== id);
    if (rest) this.changes.splice(at, 1, ...(rest.length > 0 ? [rest] : []));
  }
}
