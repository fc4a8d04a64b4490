import http from 'node:http';
import net from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { API_KEY, startProvider } from '../support/providers';
import { sandbox } from '../support/sandbox';

async function listen(server) {
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}

/** Our own loopback address, in a spelling that is not exempt from the proxy. */
const disguised = (url) => url.replace('127.0.0.1', '[::ffff:7f00:1]');

test.each([
  ['a remote host goes through the proxy', disguised, 2],
  ['loopback does not', (url) => url, 0],
])('for the model and for a URL, %s', async (_, spell, expected) => {
  const ports = new Set();
  const proxy = http.createServer().on('connect', ({ url }, client) => {
    const port = Number(url.split(':').at(-1));
    ports.add(port);
    const upstream = net.connect(port, '127.0.0.1', () => client.write('HTTP/1.1 200 OK\r\n\r\n'));
    for (const socket of [client, upstream]) socket.on('error', () => {});
    client.pipe(upstream).pipe(client);
  });
  const site = await listen(http.createServer((_request, response) => response.end('PAGE')));
  const model = await startProvider();
  const env = { ...model.variables, COPILOT_PROVIDER_BASE_URL: spell(model.url), HTTP_PROXY: await listen(proxy) };
  const { stdout, stderr } = await sandbox().run(['-p', `Read @${spell(site)}/page`], { env });
  expect([stdout, stderr, ports.size]).toEqual(['Done.', '', expected]);
  expect(model.requests).toMatchObject([
    { text: expect.stringContaining('PAGE'), headers: { authorization: `Bearer ${API_KEY}` } },
  ]);
});
