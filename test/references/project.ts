import { resolveReferences } from '../../src/agent/references/resolve';
import { sandbox } from '../support/sandbox';

export const PNG = Buffer.from(
  'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==',
  'base64',
);

export function project(files: Record<string, string | Buffer>) {
  const box = sandbox();
  for (const [file, content] of Object.entries(files)) box.write(file, content);
  return {
    ...box,
    resolve: (prompt: string, options = {}) => resolveReferences(prompt, { cwd: box.project, ...options }),
  };
}
