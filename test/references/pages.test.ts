import fs from 'node:fs';
import http from 'node:http';
import path from 'node:path';
import zlib from 'node:zlib';
import { expect, onTestFinished, test } from 'vitest';
import { ReferenceAssistant } from '../../src/agent/references/assistant';
import { fetchPage } from '../../src/agent/references/page';
import { PNG, project } from './project';

async function site() {
  const visits = [];
  const html = { 'content-type': 'text/html' };
  const server = http.createServer(({ url }, response) => {
    visits.push(url);
    const [status, headers, body] = {
      '/page': [200, html, '<h1>Guide</h1><script>HIDDEN</script><p>a &amp; b</p><table><tr><td>x<td>y</table>'],
      '/gbk': [200, html, Buffer.from('<meta charset="gbk"><p>\xd6\xd0\xce\xc4</p>', 'latin1')],
      '/deep': [200, html, '<div>'.repeat(20_000)],
      '/logo': [200, {}, PNG],
      '/zip': [200, { 'content-type': 'application/zip' }, 'PK\0\0'],
      '/bomb': [200, { 'content-encoding': 'gzip' }, url === '/bomb' && zlib.gzipSync(Buffer.alloc(6e6, 'a'))],
      '/moved': [302, { location: '/page' }, ''],
      '/loop': [302, { location: '/loop' }, ''],
      '/inward': [302, { location: `http://localhost:${server.address().port}/page` }, ''],
      '/slow': [200, {}],
    }[url] ?? [404, {}, ''];
    response.writeHead(status, headers);
    if (body === undefined) response.write('part');
    else response.end(body);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, visits, server };
}

test('HTML becomes text, through a redirect and in its own charset', async () => {
  const { url } = await site();
  const { sent } = await project({}).resolve(`@${url}/moved，和 @${url}/gbk @${url}/deep`);
  expect(sent).toContain(`<page url="${url}/moved">\nGuide\n\na & b\n\nx | y |`);
  expect(sent).toContain('\n中文\n');
  expect(sent).toContain('nested too deep');
  expect(sent).not.toContain('HIDDEN');
});

test.each([
  ['/missing', 'HTTP 404'],
  ['/zip', 'neither text nor an image'],
  ['/bomb', 'larger than 5.0 MB'],
  ['/loop', 'more than 5 times'],
  ['/inward', 'not a public web address'],
])('%s is refused: %s', async (page, cause) => {
  const { url, visits } = await site();
  await expect(fetchPage(url + page)).rejects.toThrow(cause);
  expect(visits).not.toContain('/page');
});

test('a page that never ends runs out of time, or is cancelled', async () => {
  const { url, server } = await site();
  await expect(fetchPage(`${url}/slow`, { bytes: 1e6, ms: 50 })).rejects.toThrow('did not arrive');
  const controller = new AbortController();
  server.on('request', () => controller.abort());
  await expect(project({}).resolve(`@${url}/slow`, { signal: controller.signal })).rejects.toThrow('Cancelled');
});

test('for delivery by path, a page and an image are saved in the session', async () => {
  const { url } = await site();
  const box = project({});
  const ref = box.addSession([]);
  const { attachments, images } = await box.resolve(`@${url}/page @${url}/logo`, { ref, delivery: 'paths' });
  expect(attachments.map((saved) => path.dirname(saved.path))).toEqual(Array(2).fill(path.join(ref.dir, 'files')));
  expect(fs.readFileSync(attachments[0].path, 'utf8')).toContain('a & b');
  expect(fs.readFileSync(images[0].path)).toEqual(PNG);
});

test('nothing is fetched or read outside while typing, or before a question is answered', async () => {
  const { url, visits } = await site();
  const box = project({ '../other.txt': 'x' });
  const assistant = new ReferenceAssistant();
  onTestFinished(() => assistant.stop());
  const prompt = `@${url}/page @../other.txt`;
  const { references, outside } = await assistant.price(prompt, { cwd: box.project });
  expect(references.map(({ tokens }) => tokens)).toEqual([undefined, undefined]);
  expect(outside).toEqual([path.join(box.root, 'other.txt')]);
  await box.resolve(prompt);
  expect(visits).toEqual([]);
});
