import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { execa } from 'execa';
import { parseArgsStringToArgv } from 'string-argv';
import type { Environment } from './environment';
import { UserError } from './errors';
import { findCommand } from './programs';

function editorOf({ VISUAL, EDITOR }: Environment['variables']): string[] {
  const command = VISUAL?.trim() || EDITOR?.trim() || (process.platform === 'win32' ? 'notepad' : 'vi');
  // An unquoted path may hold spaces.
  return path.isAbsolute(command) && fs.existsSync(command) ? [command] : parseArgsStringToArgv(command);
}

/** Editors differ in how they take a line number. */
function placeFor(editor: string, file: string, line: number | undefined): string[] {
  const name = path.parse(editor).name.toLowerCase();
  if (line === undefined || name === 'notepad') return [file];
  if (/^(?:code|code-insiders|codium|cursor|windsurf)$/.test(name)) return ['--goto', `${file}:${line}`];
  return /^(?:subl|zed|hx|helix)$/.test(name) ? [`${file}:${line}`] : [`+${line}`, file];
}

/** Opens a file, given by its whole path, in `$VISUAL` or `$EDITOR`, which gets the terminal until it ends. */
export async function runEditor(environment: Environment, file: string, line?: number): Promise<void> {
  const { variables } = environment;
  const [editor = '', ...args] = editorOf(variables);
  const cannotStart = new UserError(`The editor "${editor}" cannot be started. Set VISUAL or EDITOR to one that can.`);
  // A path is the user's own choice, wherever it leads.
  const command =
    path.basename(editor) === editor ? findCommand(editor, environment) : { file: editor, args: [], env: variables };
  if (!command) throw cannotStart;
  const options = { stdio: 'inherit', env: command.env, extendEnv: false, reject: false } as const;
  const { failed, exitCode, signal } = await execa(
    command.file,
    [...command.args, ...args, ...placeFor(editor, file, line)],
    options,
  );
  if (failed && exitCode === undefined && !signal) throw cannotStart;
  if (failed)
    throw new UserError(
      `The editor ended with ${signal ?? `status ${exitCode}`}${line ? '' : ', so the edit was not taken'}.`,
    );
}

/** Lets the user change a text in their editor. */
export async function editInEditor(environment: Environment, text: string, name = 'ctxdeck.md'): Promise<string> {
  const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'ctxdeck-'));
  const file = path.join(dir, name);
  try {
    fs.writeFileSync(file, text, { mode: 0o600 });
    await runEditor(environment, file);
    const saved = legacyHookDecode(fs.readFileSync(file), 'utf-8');
    return text.includes('\r\n') ? saved : saved.replaceAll('\r\n', '\n');
  } finally {
    fs.rmSync(dir, { recursive: true, force: true });
  }
}
