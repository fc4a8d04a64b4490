const TEMPLATE = /[._-](?:example|sample|template|dist|defaults)$/;
const SECRET_PATHS = [
  /(?:^|\/)\.env(?:rc|[._-][^/]*)?$|\.env$|(?:^|\/)\.dev\.vars$/,
  /\.(?:pem|key|p8|p12|pfx|jks|keystore|ppk|kdbx|gpg|tfvars|tfstate|tfstate\.backup)$/,
  /(?:^|\/)id_(?:rsa|dsa|ecdsa|ed25519)[^/.]*$/,
  /(?:^|\/)(?:[._]netrc|\.npmrc|\.pypirc|\.pgpass|\.htpasswd|\.git-credentials|\.vault-token|kubeconfig)$/,
  /(?:^|\/)\.?(?:credentials|secrets?)(?:\.(?:json|ya?ml|toml|ini|txt|xml|properties))?$/,
  /(?:^|\/)(?:client_secret|service[_-]?account)[^/]*\.json$/,
  /(?:^|\/)(?:\.ssh|\.gnupg|\.aws)\/|(?:^|\/)(?:\.kube\/config|\.docker\/config\.json)$/,
];

/** Whether a file's name marks it as holding credentials. A template such as `.env.example` does not. */
export function isSecret(file: string): boolean {
  const name = file.toLowerCase().replaceAll('\\', '/');
  return !TEMPLATE.test(name) && SECRET_PATHS.some((pattern) => pattern.test(name));
}

/** A key saved under an ordinary name. Code that only mentions the header does not count. */
export const holdsPrivateKey = (text: string): boolean =>
  /-----BEGIN [A-Z ]{0,20}PRIVATE KEY(?: BLOCK)?-----(?:\s|\\[rn]){1,20}(?:[A-Za-z0-9+/]{20}|Proc-Type:|Version:)/.test(
    text,
  );
