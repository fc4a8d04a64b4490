import { McpServer } from '@modelcontextprotocol/server';
import { StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { z } from 'zod';
import { RECALL_ARGUMENTS, RECALL_DESCRIPTION, recallFrom } from '../../agent/tools/recall';
import { agentSessionOf, type Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import { locateSession, type SessionRef } from '../../store/home/layout';
import type { Invocation } from '../invocation';

/** The build defines it. */
declare const VERSION: string;

/** Copilot moves a result of over 20 KB into a file. */
const RESULT_BYTES = 16_000;

/** Only the exact id that the agent's own program gave counts. No argument names a session, and none is guessed. */
function ownSession(environment: Environment): SessionRef {
  const id = agentSessionOf(environment);
  if (!id) throw new UserError('There is no session to recall: COPILOT_AGENT_SESSION_ID is not set.');
  const ref = locateSession(environment.home, id);
  if (!ref) throw new UserError(`Session ${id} is not in ${environment.home}.`);
  return ref;
}

/** Serves until its input ends. */
export async function mcp({ environment }: Invocation): Promise<void> {
  const server = new McpServer({ name: 'ctxdeck', version: VERSION });
  server.registerTool(
    'recall',
    // Copilot runs a read-only tool without asking.
    { description: RECALL_DESCRIPTION, inputSchema: z.object(RECALL_ARGUMENTS), annotations: { readOnlyHint: true } },
    async (wanted, { mcpReq: { signal } }) => ({
      content: [{ type: 'text', text: await recallFrom(ownSession(environment), wanted, RESULT_BYTES, signal) }],
    }),
  );
  await server.connect(new StdioServerTransport());
}
