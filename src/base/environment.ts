/** All that ctxdeck takes from the process. Plain data, so that it can be handed to a worker. */
export interface Environment {
  /** The Copilot home, which holds `session-state/`. */
  home: string;
  cacheDir: string;
  configDir: string;
  cwd: string;
  variables: Readonly<Record<string, string | undefined>>;
}
