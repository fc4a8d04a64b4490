import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import tls from 'node:tls';
import { promisify } from 'node:util';
import { atBestEffort, messageOf, UserError } from './errors';
import { findProgram, INHERITED } from './programs';

/** Where Debian, Fedora, openSUSE, and Alpine or macOS keep the authorities that they trust. */
const SYSTEM_BUNDLES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const LIST_WINDOWS_ROOTS =
  'Get-ChildItem Cert:\\CurrentUser\\Root | ForEach-Object { [Convert]::ToBase64String($_.RawData) }';
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

const certificatesIn = (file: string): string[] => fs.readFileSync(file, 'latin1').match(CERTIFICATE) ?? [];
const anyCertificatesIn = (file: string) => atBestEffort(() => certificatesIn(file)) ?? [];

async function windowsRoots(): Promise<string[]> {
  const powershell = findProgram('powershell', INHERITED);
  if (!powershell) return [];
  const args = ['-NoProfile', '-NonInteractive', '-Command', LIST_WINDOWS_ROOTS];
  const { stdout } = await promisify(execFile)(powershell, args, { timeout: 20_000, windowsHide: true });
  return (stdout.match(/\S{100,}/g) ?? []).map(
    (base64) => `-----BEGIN CERTIFICATE-----\n${base64}\n-----END CERTIFICATE-----`,
  );
}

async function systemAuthorities(): Promise<string[]> {
  // Node has this from 22.15 on.
  const { getCACertificates } = tls as { getCACertificates?(store: 'system'): string[] };
  if (process.platform !== 'win32')
    return [...(getCACertificates?.('system') ?? []), ...SYSTEM_BUNDLES.flatMap(anyCertificatesIn)];
  return getCACertificates?.('system') ?? windowsRoots().catch(() => []);
}

function namedAuthorities(): string[] {
  const { NODE_EXTRA_CA_CERTS: extra, SSL_CERT_DIR: folders = '', SSL_CERT_FILE: file } = INHERITED.variables;
  const others = folders
    .split(path.delimiter)
    .flatMap((folder) => atBestEffort(() => fs.readdirSync(folder).map((name) => path.join(folder, name))) ?? [])
    .concat(extra ?? [])
    .flatMap(anyCertificatesIn);
  try {
    return file ? [...certificatesIn(file), ...others] : others;
  } catch (error) {
    throw new UserError(`SSL_CERT_FILE cannot be read: ${messageOf(error)}`);
  }
}

/** Trusts Node's certificate authorities, the system's, and those that the usual variables name. */
export async function widerTrust(): Promise<tls.SecureContext> {
  const all = [...tls.rootCertificates, ...(await systemAuthorities()), ...namedAuthorities()];
  return tls.createSecureContext({ ca: [...new Set(all)] });
}
