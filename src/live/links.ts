import type fs from 'node:fs';
import { atBestEffort } from '../base/errors';
import { namesIn, watchPath } from '../base/files';
import { addressFolder } from '../store/home/hold';
import { sessionRef } from '../store/home/layout';
import { Link } from './link';
import { sessionIdIn } from './protocol';

/** For a folder that is not there yet, and for file systems that report no changes. */
const POLL_MS = 2000;

/** A dashboard's links to all the Copilots that are connected, now or later. */
export class Links {
  readonly #byId = new Map<string, Link>();
  readonly #timer = setInterval(() => this.#scan(), POLL_MS).unref();
  #watcher?: fs.FSWatcher;

  constructor(
    private readonly home: string,
    private readonly onChange: (link: Link) => void,
  ) {
    this.#scan();
  }

  /** A session's link, which connects whenever its Copilot is there. */
  of(id: string): Link {
    const known = this.#byId.get(id);
    if (known) return known;
    const link = new Link(sessionRef(this.home, id));
    this.#byId.set(id, link);
    return link.on('change', () => this.onChange(link));
  }

  #scan(): void {
    const folder = addressFolder(this.home);
    const ids = new Set(atBestEffort(() => namesIn(folder))?.flatMap((name) => sessionIdIn(name) ?? []));
    // `disconnect` has removed the address, or its Copilot has ended.
    for (const [id, link] of this.#byId) if (!ids.has(id)) link.close();
    for (const id of ids) void this.of(id).connect();
    if (ids.size === 0) this.#stopWatching();
    this.#watcher ??= watchPath(folder, () => this.#scan());
  }

  /** An empty folder may have been removed, and a watcher does not follow the next one. */
  #stopWatching(): void {
    this.#watcher?.close();
    this.#watcher = undefined;
  }

  close(): void {
    clearInterval(this.#timer);
    this.#stopWatching();
    for (const link of this.#byId.values()) link.close();
  }
}
