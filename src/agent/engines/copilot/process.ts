import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { execa } from 'execa';
import type { Environment } from '../../../base/environment';
import { messageOf, UserError } from '../../../base/errors';
import { fieldsOf, textOf } from '../../../base/fields';
import { findCommand } from '../../../base/programs';
import { providerOf } from '../../../model/provider';
import { redact, withoutSecrets } from '../../../model/secrets';
import { adoptProcess } from '../../../store/home/hold';
import { killTree, withDescendants } from '../../process-tree';

const AUTH_REQUIRED = -32000;
const EXIT_MS = 5000;
const KEPT_STDERR = 600;

export interface LaunchOptions {
  environment: Environment;
  home: string;
  sessionId: string;
  cwd: string;
  addedFolders: readonly string[];
  model?: string;
}

export interface Handlers {
  onUpdate(update: acp.SessionUpdate): void;
  onPermission(request: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse>;
}

function spawnCopilot({ environment, home, cwd, addedFolders }: LaunchOptions) {
  const copilot = findCommand('copilot', environment, cwd);
  if (!copilot)
    throw new UserError('GitHub Copilot CLI is not on the PATH. Install it: npm install -g @github/copilot');
  const { variables } = environment;
  const open = withoutSecrets(variables);
  const secret = Object.keys(variables).filter((name) => variables[name] && !(name in open));
  const flags = [
    ...addedFolders.map((folder) => `--add-dir=${folder}`),
    ...secret.map((name) => `--secret-env-vars=${name}`),
  ];
  return execa(copilot.file, [...copilot.args, '--acp', ...flags], {
    cwd,
    env: { ...copilot.env, COPILOT_HOME: home },
    extendEnv: false,
    buffer: false,
    reject: false,
    // In a group of its own it can be ended whole. If ctxdeck dies, the end of its input makes it close the session.
    detached: process.platform !== 'win32',
  });
}

/** One `copilot --acp` with one session. Until `end` is done, its locks count as ctxdeck's. */
export class CopilotProcess {
  readonly #child: ReturnType<typeof spawnCopilot>;
  readonly #connection: acp.ClientConnection;
  #disown: (() => void)[] = [];
  #stderr = '';
  #isLoaded = false;
  #ending?: Promise<void>;

  constructor(
    readonly launch: LaunchOptions,
    handlers: Handlers,
  ) {
    this.#child = spawnCopilot(launch);
    const { stdin, stdout, stderr } = this.#child;
    stderr.setEncoding('utf8').on('data', (text) => {
      this.#stderr = (this.#stderr + text).slice(-8 * KEPT_STDERR);
    });
    this.#connection = acp
      .client({ name: 'ctxdeck' })
      // The SDK's own parser prints what it does not know over the screen, and loading replays the whole history.
      .onNotification('session/update', fieldsOf, ({ params }) => {
        const update = fieldsOf(params.update) as acp.SessionUpdate;
        if (this.#isLoaded || update.sessionUpdate === 'available_commands_update') handlers.onUpdate(update);
      })
      .onRequest('session/request_permission', ({ params }) => handlers.onPermission(params))
      .connect(acp.ndJsonStream(Writable.toWeb(stdin), Readable.toWeb(stdout) as ReadableStream<Uint8Array>));
    this.#child.once('exit', () => this.#connection.close());
  }

  get isAlive(): boolean {
    return !this.#connection.signal.aborted;
  }

  /** Aborting the signal ends the process. */
  async load(signal?: AbortSignal): Promise<acp.LoadSessionResponse> {
    const { cwd, model } = this.launch;
    signal?.addEventListener('abort', this.kill);
    try {
      signal?.throwIfAborted();
      const hello = await this.request<acp.InitializeResponse>('initialize', {
        protocolVersion: acp.PROTOCOL_VERSION,
        clientCapabilities: {},
      });
      if (hello.protocolVersion !== acp.PROTOCOL_VERSION || !hello.agentCapabilities?.loadSession)
        throw new UserError(
          `Copilot CLI ${hello.agentInfo?.version ?? ''} cannot load a session for ctxdeck. Update it.`,
        );
      this.#disown = (await withDescendants(this.#child.pid as number)).map(adoptProcess);
      const loaded = await this.inSession<acp.LoadSessionResponse>('session/load', { cwd, mcpServers: [] });
      if (model) await this.inSession('session/set_model', { modelId: model });
      this.#isLoaded = true;
      return loaded;
    } finally {
      signal?.removeEventListener('abort', this.kill);
    }
  }

  /** It rejects with a `UserError` that has Copilot's own words. */
  async request<T>(method: string, params: object): Promise<T> {
    try {
      return await this.#connection.agent.request<T>(method, params);
    } catch (error) {
      throw new UserError(redact(await this.#explain(error), providerOf(this.launch.environment)));
    }
  }

  inSession<T>(method: string, params: object = {}): Promise<T> {
    return this.request(method, { sessionId: this.launch.sessionId, ...params });
  }

  /** Aborting the signal cancels the prompt, and ends the process if it does not stop. */
  async prompt(prompt: acp.ContentBlock[], signal?: AbortSignal): Promise<acp.StopReason> {
    if (signal?.aborted) return 'cancelled';
    let timer: NodeJS.Timeout | undefined;
    const cancel = () => {
      this.#connection.agent.notify('session/cancel', { sessionId: this.launch.sessionId }).catch(() => {});
      timer = setTimeout(this.kill, EXIT_MS);
    };
    signal?.addEventListener('abort', cancel);
    try {
      return (await this.inSession<acp.PromptResponse>('session/prompt', { prompt })).stopReason;
    } finally {
      signal?.removeEventListener('abort', cancel);
      clearTimeout(timer);
    }
  }

  readonly kill = (): void => {
    if (this.#child.pid !== undefined) killTree(this.#child.pid);
  };

  /** Has Copilot write its last events and unlock, and resolves when it is gone. */
  end(): Promise<void> {
    this.#ending ??= (async () => {
      const timer = setTimeout(this.kill, 2 * EXIT_MS);
      if (this.#isLoaded) await this.inSession('session/close').catch(() => {});
      this.#child.stdin.end();
      await this.#child;
      clearTimeout(timer);
      for (const disown of this.#disown) disown();
    })();
    return this.#ending;
  }

  async #explain(error: unknown): Promise<string> {
    if (error instanceof acp.RequestError) {
      if (error.code === AUTH_REQUIRED)
        return 'Copilot is not signed in. Run `copilot login`, and send the prompt again.';
      return `Copilot answered: ${error.message} ${textOf(fieldsOf(error.data).details)}`.trim();
    }
    this.kill();
    const { originalMessage } = await this.#child;
    return `Copilot ended unexpectedly. ${this.#stderr.trim().slice(-KEPT_STDERR) || originalMessage || messageOf(error)}`;
  }
}
