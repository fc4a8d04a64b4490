import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { execa } from 'execa';
import { parseArgsStringToArgv } from 'string-argv';
import type { Environment } from './environment';
import { UserError } from './errors';

function editorOf({ VISUAL, EDITOR }: Environment['variables']): string[] {
  const command = VISUAL?.trim() || EDITOR?.trim() || (process.platform === 'win32' ? 'notepad' : 'vi');
  // An unquoted path may hold spaces.
  return path.isAbsolute(command) && fs.existsSync(command) ? [command] : parseArgsStringToArgv(command);
}

/** Lets the user change a text in `$VISUAL` or `$EDITOR`, which gets the terminal until it ends. */
export async function editInEditor({ variables }: Environment, text: string, name = 'ctxdeck.md'): Promise<string> {
  const [program = '', ...args] = editorOf(variables);
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'ctxdeck-'));
  const file = path.join(dir, name);
  try {
    fs.writeFileSync(file, text, { mode: 0o600 });
    const options = { stdio: 'inherit', env: variables, extendEnv: false, reject: false } as const;
    const { failed, exitCode, signal } = await execa(program, [...args, file], options);
    if (failed && exitCode === undefined && !signal)
      throw new UserError(`The editor "${program}" cannot be started. Set VISUAL or EDITOR to one that can.`);
    if (failed)
      throw new UserError(`The editor ended with ${signal ?? `status ${exitCode}`}, so the edit was not taken.`);
    const saved = legacyHookDecode(fs.readFileSync(file), 'utf-8');
    return text.includes('\r\n') ? saved : saved.replaceAll('\r\n', '\n');
  } finally {
    fs.rmSync(dir, { recursive: true, force: true });
  }
}
