import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { draftCompaction } from '../../src/compaction/draft';
import { parseCheckpointIndex } from '../../src/store/home/checkpoints';
import { withLog } from '../../src/store/home/log';
import { IndexFold } from '../../src/store/index/fold';
import { call, turn } from '../support/events';
import { startModel, textOf } from '../support/scripted-model.mjs';

/** About 12 tokens for each line. */
export const output = (lines: number, seed = 0) =>
  Array.from({ length: lines }, (_, line) => `line ${seed * 1000 + line}: the parser reads one more record here`).join(
    '\n',
  );

/** Turns that each read a file and edit another. */
export const work = (count: number, { from = 1, lines = 60 } = {}) =>
  Array.from({ length: count }, (_, index) => from + index).flatMap((n) =>
    turn(
      `Request number ${n}.`,
      `Finished step ${n}.`,
      call('view', { path: `docs/read-${n}.md` }, output(lines, n)),
      call('edit', { path: `src/changed-${n}.ts`, old_str: 'a', new_str: 'b' }),
    ),
  );

/** A preview or a refusal, made on this thread. */
export const draft = (ref, { focus = '', limit = 128_000 } = {}) =>
  withLog(ref.log, (log) =>
    draftCompaction(
      {
        folders: { home: ref.home, cacheDir: `${ref.home}/../cache` },
        ref,
        focus,
        limits: { 'gpt-4.1': limit },
        startAt: 80,
        timeoutMs: 0,
      },
      log,
      {
        report() {},
        hurry: new AbortController().signal,
      },
    ),
  );

export function foldOf(log) {
  const fold = new IndexFold();
  for (const entry of log.entries()) fold.push(entry, log.entryAt);
  return fold;
}

export const contextText = (ref) =>
  withLog(ref.log, (log) =>
    foldOf(log)
      .context.messages(log.entryAt)
      .map((message) => message.text)
      .join('\n'),
  );

export const sectionOf = (summary: string, tag: string) =>
  new RegExp(`<${tag}>([^]*?)</${tag}>`).exec(summary)?.[1] ?? '';

/** The checkpoint numbers by the index and by the files, and the count. */
export const checkpointState = (ref) => ({
  rows: parseCheckpointIndex(fs.readFileSync(path.join(ref.dir, 'checkpoints/index.md'), 'utf8')).map(
    (row) => row.number,
  ),
  files: fs.readdirSync(path.join(ref.dir, 'checkpoints')).flatMap((name) => Number.parseInt(name, 10) || []),
  count: Number(/summary_count: (\d+)/.exec(fs.readFileSync(path.join(ref.dir, 'workspace.yaml'), 'utf8'))[1]),
});

/** Resumes with the real Copilot CLI, and gives the messages of its first request, without the system prompt. */
export async function requestOnResume(box, ref, { prompt = 'Go on.', env = {} } = {}) {
  const model = await startModel();
  try {
    const { exitCode, stderr } = await box.copilot([`--resume=${ref.id}`, '--allow-all', '-p', prompt], {
      env: { COPILOT_PROVIDER_BASE_URL: model.url, COPILOT_MODEL: 'gpt-4.1', ...env },
    });
    expect(exitCode, stderr).toBe(0);
    return model.requests[0].messages.slice(1);
  } finally {
    model.close();
  }
}

export const resumed = async (box, ref, options?) => (await requestOnResume(box, ref, options)).map(textOf).join('\n');

export const NARRATIVE =
  '<goal>Ship the parser.</goal><decisions>Streams, because files are large.</decisions><dead_ends>Regexes were too slow.</dead_ends><next_step>Write the docs.</next_step><checkpoint_title>Streaming parser</checkpoint_title>';

export const answer =
  (content, finish_reason = 'stop') =>
  (response) =>
    response
      .writeHead(200, { 'content-type': 'application/json' })
      .end(JSON.stringify({ choices: [{ index: 0, message: { role: 'assistant', content }, finish_reason }] }));

/** A provider on loopback that answers as the test says. */
export async function modelThat(respond) {
  const requests = [];
  const server = http.createServer(async (incoming, response) => {
    requests.push(await json(incoming));
    respond(response, requests.length);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}/v1`, requests };
}
