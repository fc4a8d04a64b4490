/** What `ctxdeck connect` puts in the Copilot home, and whether it is there. */
import fs from 'node:fs';
import path from 'node:path';
import { programOf } from '../base/processes';
import { dataDir } from '../store/home/layout';
import { addressOf } from './channel';
import type { JsonEntry } from './json-entry';
import { describeMissing, type Link } from './link';
import { type Part, PROTOCOL } from './protocol';

const NAMES: Record<Part, string> = { session: 'ctxdeck', permissions: 'ctxdeck-permissions' };

export const extensionFile = (home: string, part: Part): string =>
  path.join(home, 'extensions', NAMES[part], 'extension.mjs');

export const isInstalled = (home: string, part: Part): boolean => fs.existsSync(extensionFile(home, part));

/** How to take the connection out again. */
export const recordFile = (home: string): string => path.join(dataDir(home), 'connection.json');

export const flagEntry = (home: string): JsonEntry => ({
  file: path.join(home, 'settings.json'),
  keys: ['enabledFeatureFlags', 'EXTENSIONS'],
});

export const serverEntry = (home: string): JsonEntry => ({
  file: path.join(home, 'mcp-config.json'),
  keys: ['mcpServers', 'ctxdeck'],
});

/** The commands as they are typed, where the user is. */
export type Wording = 'ctxdeck ' | '/';

const connectCommand = (wording: Wording, flag = '') =>
  wording === '/' ? `/connect${flag.replace('--', '')}` : `\`ctxdeck connect${flag}\``;

/** What would let ctxdeck act on the Copilot that has a session open. */
export function howToConnect({ ref, missing }: Link, wording: Wording): string {
  if (missing.length > 0) return describeMissing(missing);
  const connect = connectCommand(wording);
  if (!isInstalled(ref.home, 'session')) return `${connect} lets ctxdeck act on a running Copilot.`;
  if ((addressOf(ref, 'session')?.version ?? PROTOCOL) !== PROTOCOL)
    return `Its extension is of another ctxdeck. Run ${connect}, and then /restart in Copilot.`;
  return 'Type /restart in that Copilot to connect it.';
}

/** What would let ctxdeck answer the permission questions of a connected Copilot. */
export function howToPermit({ ref, missing }: Link, wording: Wording): string {
  if (missing.includes('permit')) return describeMissing(['permit']);
  return isInstalled(ref.home, 'permissions')
    ? 'To answer permission questions here, type /restart in that Copilot and allow ctxdeck-permissions.'
    : `To answer permission questions here, run ${connectCommand(wording, ' --permissions')}.`;
}

/** Where the system does not name a process's program, it may be a Copilot. */
export const mayBeCopilot = (pid: number): boolean =>
  process.platform === 'linux' ? programOf(pid) === 'copilot' : true;
