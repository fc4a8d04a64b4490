/** All that ctxdeck takes from the process. Plain data, so that it can be handed to a worker. */
export interface Environment {
  /** The Copilot home, which holds `session-state/`. */
  home: string;
  cacheDir: string;
  configDir: string;
  cwd: string;
  variables: Readonly<Record<string, string | undefined>>;
}

/** The session whose agent started this process: Copilot says so to its commands and MCP servers, and so does ctxdeck. */
export const agentSessionOf = ({ variables }: Environment): string | undefined =>
  variables.COPILOT_AGENT_SESSION_ID || undefined;
