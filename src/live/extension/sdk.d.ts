/** Copilot CLI gives this module to its extensions. */
declare module '@github/copilot-sdk/extension' {
  type Fields = Record<string, unknown>;

  export interface SessionEvent {
    type: string;
    /** Set if a subagent caused it. */
    agentId?: string;
    data?: Fields;
  }

  export interface Session {
    sessionId: string;
    /** Experimental, so each method is looked up by name. */
    rpc: Fields;
    on(listener: (event: SessionEvent) => void): void;
  }

  export function joinSession(options?: { onPermissionRequest?(): Fields }): Promise<Session>;
}
