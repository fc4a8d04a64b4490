import fs from 'node:fs';
import net from 'node:net';
import tls from 'node:tls';
import { expect, onTestFinished, test } from 'vitest';
import { startProvider } from '../support/providers';
import { userOf } from './support';

/** A model behind TLS, whose certificate no authority has signed. */
async function privateModel() {
  const model = await startProvider();
  const user = userOf(model);
  const folder = `${user.box.root}/certificates`;
  const [key, cert] = [`${user.box.root}/key.pem`, `${folder}/cert.pem`];
  fs.mkdirSync(folder);
  const options = 'req -x509 -nodes -newkey rsa:2048 -subj /CN=model -addext subjectAltName=IP:127.0.0.1';
  await user.box.spawn('openssl', [...options.split(' '), '-keyout', key, '-out', cert]);
  const server = tls.createServer({ key: fs.readFileSync(key), cert: fs.readFileSync(cert) }, (client) => {
    const upstream = net.connect(Number(new URL(model.url).port), '127.0.0.1');
    for (const socket of [client, upstream]) socket.on('error', () => {});
    client.pipe(upstream).pipe(client);
  });
  await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  onTestFinished(() => void server.close());
  user.box.useModel({ url: `https://127.0.0.1:${server.address().port}/v1` });
  return { ...user, model, folder, cert };
}

test.each(['SSL_CERT_FILE', 'SSL_CERT_DIR'])('an authority in %s is trusted', async (name) => {
  const { box, ask, model, folder, cert } = await privateModel();
  box.variables[name] = name === 'SSL_CERT_DIR' ? folder : cert;
  expect([(await ask('hi')).reply, model.requests.length]).toEqual(['Done.', 1]);
});

test('so is one in the system’s bundle', async () => {
  const { box, ask, cert } = await privateModel();
  const standIn = box.write(
    '../system-bundle.cjs',
    `const fs = require('node:fs');
    const read = fs.readFileSync;
    fs.readFileSync = (file, ...rest) =>
      read(file === '/etc/ssl/certs/ca-certificates.crt' ? ${JSON.stringify(cert)} : file, ...rest);`,
  );
  box.variables.NODE_OPTIONS = `${box.variables.NODE_OPTIONS ?? ''} --require ${standIn}`;
  expect((await ask('hi')).reply).toBe('Done.');
});

test.each([
  [undefined, /cannot be reached.*self-signed certificate\. To trust its authority, set SSL_CERT_FILE/],
  ['missing.pem', /SSL_CERT_FILE cannot be read.*missing\.pem/],
])('with SSL_CERT_FILE=%s nothing is sent, and the error says why', async (file, cause) => {
  const { box, ask, model } = await privateModel();
  box.variables.SSL_CERT_FILE = file;
  const { error, stderr } = await ask('hi');
  expect([error, model.requests]).toEqual([expect.stringMatching(cause), []]);
  expect(stderr).not.toContain('Trying again');
});
