import fs from 'node:fs';

/** Calls back when something in a folder, or a file, changes. Undefined where the system cannot watch it; callers also poll. */
export function watchPath(target: string, onChange: (name: string | null) => void): fs.FSWatcher | undefined {
  try {
    const watcher = fs.watch(target, { persistent: false }, (_event, name) => onChange(name));
    return watcher.on('error', () => watcher.close());
  } catch {
    return undefined;
  }
}
