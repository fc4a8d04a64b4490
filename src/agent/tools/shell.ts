import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { UserError } from '../../base/errors';
import { formatBytes } from '../../base/text/format';
import { withoutSecrets } from '../../model/secrets';
import { OUTPUT_TAIL } from '../engine';
import { killTree, withDescendants } from '../process-tree';
import { findShell } from './shell-program';
import { defineTool, type Permission, type RunOptions, type ToolContext, type ToolResult } from './tool';

const IS_WINDOWS = process.platform === 'win32';
export const SHELL_TOOL = IS_WINDOWS ? 'powershell' : 'bash';

const DEFAULT_SECONDS = 120;
export const MAX_SECONDS = 3600;
const KEPT_START_BYTES = 8_000_000;
const KEPT_END_BYTES = 100_000;
/** A process that left the group can hold the pipes open for ever. */
const DRAIN_MS = 500;
const OUTPUT_EVERY_MS = 100;
const UNATTENDED = { GIT_TERMINAL_PROMPT: '0', GIT_PAGER: 'cat', PAGER: 'cat', NO_COLOR: '1', TERM: 'dumb' };

/** Keeps the start and the end of a stream that may have no end. */
class Output {
  readonly #start: Buffer[] = [];
  #end = Buffer.alloc(0);
  #kept = 0;
  #bytes = 0;
  #tail = Buffer.alloc(0);

  readonly add = (chunk: Buffer): void => {
    this.#bytes += chunk.length;
    this.#tail = Buffer.concat([this.#tail, chunk.subarray(-OUTPUT_TAIL)]).subarray(-OUTPUT_TAIL);
    if (this.#kept >= KEPT_START_BYTES) this.#end = Buffer.concat([this.#end, chunk]).subarray(-KEPT_END_BYTES);
    else {
      this.#start.push(chunk);
      this.#kept += chunk.length;
    }
  };

  get tail(): string {
    return this.#tail.toString();
  }

  get text(): string {
    const dropped = this.#bytes - this.#kept - this.#end.length;
    const gap = Buffer.from(dropped > 0 ? `\n[${formatBytes(dropped)} were not kept]\n` : '');
    return Buffer.concat([...this.#start, gap, this.#end]).toString();
  }
}

export async function runCommand(
  command: string,
  seconds: number,
  place: ToolContext,
  options: RunOptions,
): Promise<ToolResult> {
  const { execa } = await import('execa');
  const env = { ...withoutSecrets(place.environment.variables), ...UNATTENDED, COPILOT_AGENT_SESSION_ID: place.ref.id };
  const shell = findShell(place.environment, place.cwd);
  if (!shell) throw new UserError(`The command did not start: ${SHELL_TOOL} is not on the PATH.`);
  options.signal.throwIfAborted();
  const child = execa(shell.file, shell.argsFor(command), {
    cwd: place.cwd,
    env,
    extendEnv: false,
    stdin: 'ignore',
    buffer: false,
    reject: false,
    detached: !IS_WINDOWS,
  });
  const { pid } = child;
  if (pid === undefined) throw new UserError(`The command did not start: ${(await child).originalMessage}`);
  const output = new Output();
  for (const stream of [child.stdout, child.stderr]) stream.on('data', output.add);
  let told = '';
  const telling = setInterval(() => output.tail !== told && options.onOutput((told = output.tail)), OUTPUT_EVERY_MS);
  let stopped: string | undefined;
  const stop = async (why: string) => {
    stopped = why;
    // Some children, such as `timeout`, lead process groups of their own.
    for (const member of IS_WINDOWS ? [pid] : await withDescendants(pid).catch(() => [pid])) killTree(member);
  };
  const cancel = () => stop('The user cancelled the command.');
  const timer = setTimeout(stop, seconds * 1000, `The command was ended at its time limit of ${seconds} s.`);
  options.signal.addEventListener('abort', cancel);
  options.onProcess(pid);
  const [code, signal] = await once(child, 'exit');
  clearTimeout(timer);
  clearInterval(telling);
  options.signal.removeEventListener('abort', cancel);
  if (!IS_WINDOWS) killTree(pid);
  options.onProcess(undefined);
  await Promise.race([child, sleep(DRAIN_MS)]);
  for (const stream of [child.stdout, child.stderr]) stream.destroy();
  const said = output.text.trimEnd();
  if (stopped || signal)
    return { ok: false, text: `${said}\n${stopped ?? `The command was ended by ${signal}.`}`.trimStart() };
  return { ok: true, text: `${said}\n<exited with exit code ${code}>`, exitCode: code };
}

/** One more argument can name another target, folder or program, so an answer for the session covers only this text. */
function permissionToRun(command: string, intention: string, cwd: string): Permission {
  return {
    question: {
      kind: 'command',
      title: 'Run a command',
      command,
      detail: intention || undefined,
      covers: 'this exact command',
    },
    scope: `run ${cwd}\0${command}`,
    request: {
      kind: 'shell',
      fullCommandText: command,
      intention,
      commands: [],
      possiblePaths: [],
      possibleUrls: [],
      hasWriteFileRedirection: command.includes('>'),
      canOfferSessionApproval: true,
    },
  };
}

export const shell = defineTool(
  `Run a ${SHELL_TOOL} command in the working folder, in a fresh shell with no input. Whatever it leaves running is ended.`,
  {
    command: z.string().min(1),
    description: z.string().default('').describe('What it does, in a few words.'),
    timeout: z.number().positive().max(MAX_SECONDS).default(DEFAULT_SECONDS).describe('Seconds.'),
  },
  ({ command, description, timeout }, place) => ({
    permission: permissionToRun(command, description, place.cwd),
    isCommand: true,
    run: (options) => runCommand(command, timeout, place, options),
  }),
);
