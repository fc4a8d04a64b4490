/**
 * A pattern in the form that glob libraries read. On Windows a backslash separates folders, unless it protects a
 * bracket in a pattern that has slashes for that job.
 */
export function withSlashes(pattern: string, platform = process.platform): string {
  if (platform !== 'win32') return pattern;
  return pattern.replace(pattern.includes('/') ? /\\(?![[\](){}])/g : /\\/g, '/');
}
