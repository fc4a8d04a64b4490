import path from 'node:path';
import { expect, test } from 'vitest';
import { hashOf } from '../../src/store/captures/blobs';
import { call, prompt, reply } from '../support/events';
import { sandbox, treeOf } from '../support/sandbox';

test('a capture in format 1 still undoes, with its whole blobs, and still spares a file that was moved in', async () => {
  const box = sandbox();
  const id = crypto.randomUUID();
  const ref = box.addSession([{ ...prompt('go'), id }, ...call('bash', { command: 'mv ../spec .' }), reply('Done.')]);
  const saved = (text) => {
    const hash = hashOf(text);
    box.write(path.join(box.home, 'ctxdeck/blobs', hash.slice(0, 2), hash), text);
    return { kind: 'file', hash, mode: 0o644 };
  };
  const change = (name, before, after) => ({
    path: box.write(name, after),
    before: before ? saved(before) : { kind: 'absent' },
    after: saved(after),
  });
  const record = (by, ...changes) =>
    `\n${JSON.stringify({ version: 1, by, from: 1, to: 2, folders: [box.project], changes, gaps: [] })}`;
  const large = 'line\n'.repeat(20_000);
  box.write(
    path.join(ref.dir, `ctxdeck/captures/${id}.capture.jsonl`),
    record('tool', change('large', large, 'cut'), change('made', '', 'new')) +
      record('scan', change('spec', '', 'only copy')),
  );
  await box.json(['trash', '--empty', '--yes']);
  await box.json(['undo', ref.id, '--yes']);
  expect(treeOf(box.project)).toEqual({ large, spec: 'only copy' });
});
