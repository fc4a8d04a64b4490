import fs from 'node:fs';
import path from 'node:path';
import { crc32 } from 'node:zlib';
import { readRange } from '../store/home/log';

const MAGIC = 'ctxdeck search 1';
/** The magic, the lengths of the rows and of the sketches, and the checksum of those two. They follow, and then the blocks. */
const PREFIX_BYTES = MAGIC.length + 12;

export interface Contents<Label> {
  id: string;
  label: Label;
  sketch: Buffer;
  block: Buffer;
}

/** Where one session's sketch and block are. */
export interface Slot<Label> {
  label: Label;
  sketches: Buffer;
  sketchAt: number;
  sketchBytes: number;
  fd: number;
  blockAt: number;
  blockBytes: number;
  checksum: number;
}

type Row<Label> = [id: string, sketchBytes: number, blockBytes: number, checksum: number, label: Label];

// Signed, so that V8 keeps it as a small integer.
const checksumOf = (block: Buffer) => crc32(block) | 0;

/** Adds the slots of one open file of the cache. A damaged file adds none. */
export function readSlots<Label>(fd: number, slots: Map<string, Slot<Label>>): void {
  const prefix = readRange(fd, 0, PREFIX_BYTES);
  if (prefix.length < PREFIX_BYTES || prefix.indexOf(MAGIC) !== 0) return;
  const [rowBytes = 0, allSketchBytes = 0, sum] = [0, 4, 8].map((at) => prefix.readUInt32LE(MAGIC.length + at));
  const head = readRange(fd, PREFIX_BYTES, Math.min(rowBytes + allSketchBytes, fs.fstatSync(fd).size));
  if (crc32(head) !== sum) return;
  let [sketchAt, blockAt] = [rowBytes, PREFIX_BYTES + head.length];
  for (const row of JSON.parse(head.toString('utf8', 0, rowBytes)) as Row<Label>[]) {
    const { 0: id, 1: sketchBytes, 2: blockBytes, 3: checksum, 4: label } = row;
    slots.set(id, { label, sketches: head, sketchAt, sketchBytes, fd, blockAt, blockBytes, checksum });
    sketchAt += sketchBytes;
    blockAt += blockBytes;
  }
}

/** Undefined if it is damaged. */
export function readBlock({ fd, blockAt, blockBytes, checksum }: Slot<unknown>): Buffer | undefined {
  const block = readRange(fd, blockAt, blockBytes);
  return checksumOf(block) === checksum ? block : undefined;
}

export function writeShard<Label>(file: string, contents: readonly Contents<Label>[]): void {
  const rows = contents.map(
    ({ id, label, sketch, block }): Row<Label> => [id, sketch.length, block.length, checksumOf(block), label],
  );
  const json = Buffer.from(JSON.stringify(rows));
  const head = Buffer.concat([json, ...contents.map(({ sketch }) => sketch)]);
  const prefix = Buffer.alloc(PREFIX_BYTES, MAGIC);
  for (const [at, value] of [json.length, head.length - json.length, crc32(head)].entries())
    prefix.writeUInt32LE(value, MAGIC.length + at * 4);
  const draft = `${file}.${process.pid}.tmp`;
  try {
    fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
    fs.writeFileSync(draft, Buffer.concat([prefix, head, ...contents.map(({ block }) => block)]), { mode: 0o600 });
    fs.renameSync(draft, file);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}
