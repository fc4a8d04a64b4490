import { execFile } from 'node:child_process';

const OPTIONS = ['--no-config', '--no-messages', '--no-ignore', '--no-unicode', '--text', '--multiline', '-il0'];

/** Those of these files, or of the files in these folders, that fit. Undefined if ripgrep cannot tell, and each has to be read. */
export async function filesMatching(
  pattern: string,
  cwd: string,
  paths: readonly string[],
  signal: AbortSignal,
): Promise<string[] | undefined> {
  try {
    const { rgPath } = await import('@vscode/ripgrep');
    return await new Promise((resolve) =>
      execFile(
        rgPath,
        [...OPTIONS, '-e', pattern, '--', ...paths],
        { cwd, signal, maxBuffer: Number.POSITIVE_INFINITY, windowsHide: true },
        // Its status is 1 if nothing fits, and 2 if a path has gone.
        (error, stdout, stderr) =>
          resolve(
            stderr || (error && error.code !== 1 && error.code !== 2) ? undefined : stdout.split('\0').slice(0, -1),
          ),
      ),
    );
  } catch {
    return undefined;
  }
}
