const RESOURCES = ['users', 'teams', 'invoices', 'orders', 'products', 'webhooks'];

const routeFile = (name: string) => {
  const one = name.slice(0, -1);
  const handler = (method: string, route: string, scope: string, body: string) =>
    `router.${method}('/${name}${route}', requireScope('${name}:${scope}'), async (request, response) => {\n${body}\n});\n`;
  const found = `  const ${one} = await db.${name}.find(request.params.id);\n  if (!${one}) return response.status(404).json({ error: 'No such ${one}' });\n  if (${one}.ownerId !== request.user.id) return response.status(403).end();`;
  return [
    `import { Router } from 'express';\nimport { audit } from '@/audit';\nimport { requireScope } from '@/auth';\nimport { db } from '@/db';\nimport { ${one}Schema, paging } from '@/schemas';\n\nexport const router = Router();\n`,
    handler(
      'get',
      '',
      'read',
      `  const { cursor, limit } = paging.parse(request.query);\n  const page = await db.${name}.list({ ownerId: request.user.id, cursor, limit });\n  response.json({ data: page.rows, next: page.cursor });`,
    ),
    handler('get', '/:id', 'read', `${found}\n  response.json(${one});`),
    handler(
      'post',
      '',
      'write',
      `  const fields = ${one}Schema.parse(request.body);\n  const ${one} = await db.${name}.insert({ ...fields, ownerId: request.user.id });\n  await audit(request, '${one}.created', ${one}.id);\n  response.status(201).json(${one});`,
    ),
    handler(
      'patch',
      '/:id',
      'write',
      `${found}\n  const changes = ${one}Schema.partial().parse(request.body);\n  await audit(request, '${one}.changed', ${one}.id);\n  response.json(await db.${name}.update(${one}.id, changes));`,
    ),
    handler(
      'delete',
      '/:id',
      'admin',
      `${found}\n  await db.${name}.remove(${one}.id);\n  await audit(request, '${one}.deleted', ${one}.id);\n  response.status(204).end();`,
    ),
  ].join('\n');
};

export const ROUTES = RESOURCES.map((name) => `src/routes/${name}.ts`);

export const ISSUE_TOKENS = `export function issueTokens(userId: string, scopes: string[]) {
  return { accessToken: sign({ userId, scopes }, ACCESS_SECONDS) };
}`;

/** The demo's project, by path. */
export const PROJECT: Record<string, string> = {
  'README.md': '# acme api\n\nA small REST service, made up for the demo.\n',
  'AGENTS.md': 'Use no new dependencies. Never write a token to the log.\n',
  'src/auth.ts': `import type { RequestHandler } from 'express';
import { sign, verify } from './jwt';

const ACCESS_SECONDS = 15 * 60;

${ISSUE_TOKENS}

export const requireScope =
  (scope: string): RequestHandler =>
  (request, response, next) => {
    const claims = verify(request.get('authorization')?.replace(/^Bearer /, ''));
    if (!claims) return response.status(401).end();
    if (!claims.scopes.includes(scope)) return response.status(403).end();
    request.user = { id: claims.userId };
    next();
  };
`,
  'src/export.ts': `const quoted = (cell: string) => (/[",\\n]/.test(cell) ? \`"\${cell.replaceAll('"', '""')}"\` : cell);

export const toCsv = (rows: string[][]) => '\\ufeff' + rows.map((row) => row.map(quoted).join(',')).join('\\r\\n');
`,
  'src/login.ts': `export async function login(phone: string, code: string) {
  // 验证码五分钟内有效，且只能使用一次
  const saved = await codes.take(phone);
  if (!saved || !safeEqual(saved, code)) throw new LoginError('验证码错误或已过期');
  return issueTokens(await users.idOf(phone), ['users:read']);
}
`,
  ...Object.fromEntries(RESOURCES.map((name, index) => [ROUTES[index], routeFile(name)])),
};

/** What a test runner prints for the routes. */
export const testOutput = (): string =>
  [
    ...RESOURCES.flatMap((name, index) => [
      `${name}.test.ts`,
      ...[
        'lists a page',
        'refuses a missing token',
        'refuses a wrong scope',
        'hides other owners',
        'validates the body',
        'writes the audit trail',
      ].map((title, at) => `  ✓ /${name} ${title} (${3 + ((index * 7 + at * 5) % 23)} ms)`),
    ]),
    `\nTests: ${RESOURCES.length * 6} passed`,
  ].join('\n');
