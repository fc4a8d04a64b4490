import type { ToolCallUpdate } from '@agentclientprotocol/sdk';
import { fieldsOf, listOf, optionalText, textOf } from '../../../base/fields';
import type { After } from '../../../rewind/capture/capture';
import { type SavingContext, saveOrAsk } from '../../unsaved';
import { filesOf, isEdit } from './permission';

const HARMLESS: readonly unknown[] = ['read', 'search', 'fetch', 'think', 'switch_mode'];
/** How a call's result says that its command goes on, and that such a command has been stopped. */
const GOES_ON =
  /<command (?:started in (?:detached )?background with shellId: ([^\s>]+)|with (?:shellId|id): (\S+) is still running)[^>]*>\s*$/;
const STOPPED = /^<command with (?:shellId|id): (\S+) stopped>/;

interface WatchedCall {
  /** Its arguments name the one file that it writes. A patch may touch more than its question names. */
  isOneFile: boolean;
  /** Resolves once its files are saved, or could not be. */
  after: Promise<After | undefined>;
}

const commandIn = (call: ToolCallUpdate) => optionalText(fieldsOf(call.rawInput).command);

/**
 * Saves file states around Copilot's tool calls. Copilot waits only where it asks permission, so that is when a state
 * is saved. A command or an edit that it runs without asking is compared with the last scan.
 */
export class CallCapture {
  readonly #open = new Map<string, WatchedCall>();
  /** The commands that outlast their call, by Copilot's id of their shell. */
  readonly #background = new Map<string, WatchedCall>();
  readonly #finishing: Promise<unknown>[] = [];

  constructor(
    private readonly context: SavingContext,
    private readonly cwd: string,
  ) {}

  get hasOpenCall(): boolean {
    return this.#open.size > 0;
  }

  started(call: ToolCallUpdate): void {
    const command = call.kind === 'execute' ? commandIn(call) : undefined;
    const mayWrite = command !== undefined || isEdit(call);
    this.#open.set(call.toolCallId, {
      isOneFile: isEdit(call) && typeof fieldsOf(call.rawInput).path === 'string',
      after: mayWrite
        ? this.context.capture.beforeCommand(command ?? '', { hasBegun: true }).catch(() => undefined)
        : Promise.resolve(undefined),
    });
  }

  /** The call has not begun after all, so what changes while the user is asked is not its work. */
  asking(callId: string): void {
    const call = this.#open.get(callId);
    if (!call) return;
    this.#finish(call, false);
    call.after = Promise.resolve(undefined);
  }

  /** The call is about to be allowed. If this rejects, it must not run. */
  async allowing(asked: ToolCallUpdate): Promise<void> {
    if (HARMLESS.includes(asked.kind)) return;
    const call = this.#open.get(asked.toolCallId) ?? { isOneFile: false, after: Promise.resolve(undefined) };
    this.#open.set(asked.toolCallId, call);
    const { capture } = this.context;
    const [files, command] = [isEdit(asked) ? filesOf(asked, this.cwd) : [], commandIn(asked)];
    const save = async (): Promise<After> => {
      const afters = files.length > 0 ? [await capture.beforeFiles(files)] : [];
      const after: After = async (hasRun) => {
        for (const each of afters) await each(hasRun);
      };
      try {
        if (!call.isOneFile || files.length === 0) afters.push(await capture.beforeCommand(command ?? ''));
      } catch (error) {
        await after(false);
        throw error;
      }
      return after;
    };
    await Promise.all(this.#finishing);
    const saving = saveOrAsk(save, { command, file: files[0] }, this.context);
    call.after = saving.catch(() => undefined);
    await saving;
  }

  finished({ toolCallId, rawOutput }: ToolCallUpdate): void {
    const { content, contents } = fieldsOf(rawOutput);
    const call = this.#open.get(toolCallId);
    this.#open.delete(toolCallId);
    const exits = listOf(contents)
      .map(fieldsOf)
      .filter(({ type }) => type === 'shell_exit');
    for (const shell of [...exits.map(({ shellId }) => textOf(shellId)), STOPPED.exec(textOf(content))?.[1] ?? '']) {
      this.#finish(this.#background.get(shell));
      this.#background.delete(shell);
    }
    const shell = GOES_ON.exec(textOf(content))?.slice(1).find(Boolean);
    if (call && shell && !this.#background.has(shell)) this.#background.set(shell, call);
    else this.#finish(call);
  }

  #finish(call: WatchedCall | undefined, hasRun = true): void {
    if (call) this.#finishing.push(call.after.then((after) => after?.(hasRun)));
  }

  /** It rejects if something could not be recorded. */
  async end(): Promise<void> {
    await Promise.all(this.#finishing);
    await this.context.capture.end();
  }
}
