import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import type net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { atBestEffort, codeOf } from '../../base/errors';
import { type Address, PROTOCOL, sessionIdIn } from '../protocol';

/** `ctxdeck connect` puts it at the top of the extension. */
declare const ADDRESS_FOLDER: string;

/** macOS allows 103 bytes, and Linux a few more. A longer path is cut short without an error. */
const LONGEST_SOCKET_PATH = 100;
const SPARE_PREFIX = 'ctxdeck-live-';

const readAddress = (file: string) => atBestEffort((): Address => JSON.parse(fs.readFileSync(file, 'utf8')));

function removeSocket(socket: string): void {
  const folder = path.dirname(socket);
  const isSpare = path.basename(folder).startsWith(SPARE_PREFIX);
  if (isSpare || folder === ADDRESS_FOLDER) atBestEffort(() => fs.unlinkSync(socket));
  if (isSpare) atBestEffort(() => fs.rmdirSync(folder));
}

/** An extension that was killed leaves its address and its socket. */
function sweep(): void {
  for (const name of fs.readdirSync(ADDRESS_FOLDER).filter(sessionIdIn)) {
    const file = path.join(ADDRESS_FOLDER, name);
    const address = readAddress(file);
    try {
      if (address) process.kill(address.pid, 0);
    } catch (error) {
      if (codeOf(error) !== 'ESRCH') continue;
      atBestEffort(() => fs.unlinkSync(file));
      atBestEffort(() => removeSocket(address?.socket ?? ''));
    }
  }
}

/** In a folder that only the user can enter: the home's if it can hold a socket, and else a temporary one. */
async function bind(server: net.Server): Promise<string> {
  const name = `${randomBytes(6).toString('hex')}.sock`;
  const spareIn = (parent: string) => () => path.join(fs.mkdtempSync(path.join(parent, SPARE_PREFIX)), name);
  const places =
    process.platform === 'win32'
      ? [() => `\\\\.\\pipe\\ctxdeck-${name}`]
      : [() => path.join(ADDRESS_FOLDER, name), spareIn(os.tmpdir()), spareIn('/tmp')];
  for (const place of places) {
    const socket = atBestEffort(place);
    if (!socket) continue;
    const fits = Buffer.byteLength(socket) <= LONGEST_SOCKET_PATH;
    if (fits && (await once(server.listen(socket), 'listening').catch(() => false))) return socket;
    removeSocket(socket);
  }
  throw new Error('There is no place for a socket.');
}

/** Has the server listen, and says where under this name until the process ends. */
export async function listen(server: net.Server, name: string, token: string): Promise<void> {
  process.umask(0o077);
  fs.mkdirSync(ADDRESS_FOLDER, { recursive: true });
  fs.chmodSync(ADDRESS_FOLDER, 0o700);
  sweep();
  const socket = await bind(server);
  const file = path.join(ADDRESS_FOLDER, name);
  process.once('exit', () => {
    removeSocket(socket);
    // After /restart, the next extension may have written its own already.
    if (readAddress(file)?.token === token) atBestEffort(() => fs.unlinkSync(file));
  });
  for (const signal of ['SIGTERM', 'SIGHUP']) process.once(signal, () => process.exit());
  const address: Address = { version: PROTOCOL, pid: process.pid, socket, token };
  const draft = `${file}.${process.pid}.tmp`;
  fs.writeFileSync(draft, JSON.stringify(address));
  fs.renameSync(draft, file);
}
