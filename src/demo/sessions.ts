import { PROJECT, ROUTES, testOutput } from './project';
import type { Story } from './story';

export interface DemoSession {
  name: string;
  branch: string;
  hoursAgo: number;
  tell(story: Story): Story;
}

/** The first is the one that the script continues. */
export const SESSIONS: DemoSession[] = [
  {
    name: 'oauth-feature',
    branch: 'feat/oauth',
    hoursAgo: 0.05,
    tell: (story) =>
      story
        .ask(
          'I want refresh tokens. One rule for the whole job: never store a token in plain text. How does auth work now?',
        )
        .view('src/auth.ts', ...ROUTES)
        .say(
          'Each route goes through `requireScope`, which checks a **15-minute** access token.\n\n| Scope | Methods |\n|---|---|\n| `read` | GET |\n| `write` | POST, PATCH |\n| `admin` | DELETE |\n\nNothing renews a token, so clients sign in again four times an hour.',
        )
        .ask('Do the tests pass before we start? Then write a plan.')
        .run('Run the tests', 'npm test', testOutput())
        .run('Run them in random order', 'npm test -- --sequence.shuffle', testOutput())
        .plan(
          '# Refresh tokens\n\n- [x] Read the present flow\n- [x] Run the tests\n- [ ] Store hashed refresh tokens\n- [ ] Return one from `issueTokens`\n- [ ] Check every route\n',
        )
        .say(
          'All 36 pass, also in random order. The plan:\n\n1. Store refresh tokens, hashed.\n2. Return one from `issueTokens`.\n3. Check that no route has to change.',
        ),
  },
  {
    name: 'csv-export',
    branch: 'feat/csv',
    hoursAgo: 0.6,
    tell: (story) =>
      story
        .ask('Add a CSV export for invoices. It has to open cleanly in Excel.')
        .view('src/routes/invoices.ts')
        .create('src/export.ts', (PROJECT['src/export.ts'] as string).replace("'\\ufeff' + ", ''))
        .run(
          'Test the export',
          'npm test -- export',
          '✗ keeps accented names\n  expected "Zoë"\n  received "ZoÃ«"\n\nTests: 1 failed, 4 passed',
          1,
        )
        .edit('src/export.ts', '=> rows.map(', "=> '\\ufeff' + rows.map(")
        .run('Test the export', 'npm test -- export', 'Tests: 5 passed')
        .say(
          'Excel reads UTF-8 only after a byte-order mark, so `toCsv` now starts with one. Cells with commas, quotes or line breaks are quoted.',
        ),
  },
  {
    name: '登录重构',
    branch: 'refactor/login',
    hoursAgo: 3,
    tell: (story) =>
      story
        .ask('把登录改成短信验证码。注意：验证码只能用一次。')
        .view('src/auth.ts', 'src/routes/users.ts')
        .edit(
          'src/login.ts',
          '  const saved = await codes.get(phone);',
          '  // 验证码五分钟内有效，且只能使用一次\n  const saved = await codes.take(phone);',
        )
        .say(
          '已经改好了：\n\n- `codes.take` 在读取的同时删除验证码，所以**无法重复使用**。\n- 比较时用 `safeEqual`，避免时序攻击。\n\n**注意：**发送接口还没有限流。',
        )
        .ask('限流下次再做。先跑一下测试。')
        .run('Run the tests', 'npm test', testOutput())
        .say('36 个测试全部通过。'),
  },
  {
    name: 'audit-trail',
    branch: 'feat/audit',
    hoursAgo: 7,
    tell: (story) =>
      story
        .ask('Every write has to leave an audit record. Keep the response times as they are.')
        .view(...ROUTES)
        .edit(
          'src/routes/orders.ts',
          '  response.status(204).end();',
          "  await audit(request, 'order.deleted', order.id);\n  response.status(204).end();",
        )
        .run('Run the tests', 'npm test', testOutput())
        .say('All six resources now audit their writes.')
        .compact(
          'Auditing every write',
          '<overview>Every write leaves an audit record, at no cost in response time.</overview>\n<work_done>- POST, PATCH and DELETE call `audit` in all six route files.\n- The 36 tests pass.</work_done>\n<important_files>- src/routes/*.ts</important_files>\n<next_steps>- Decide how long records are kept.</next_steps>',
        )
        .ask('How long should we keep the records?')
        .say(
          'Keep **13 months**: that covers a yearly review with a month to spare. Partition the table by month, and expiry is one statement:\n\n```sql\nDROP TABLE audit_2025_01;\n```',
        ),
  },
  {
    name: 'flaky webhook test',
    branch: 'main',
    hoursAgo: 22,
    tell: (story) =>
      story
        .ask('The webhook test fails about one run in ten. Find out why.')
        .delegate(
          'Find state that the webhook tests share',
          'Two test files use the same queue name, `deliveries`, and run in parallel.',
        )
        .run(
          'Repeat the webhook tests',
          'npm test -- webhooks --repeat 50',
          '✗ /webhooks writes the audit trail\n  expected 1 delivery, received 2\n\nTests: 4 failed, 296 passed',
          1,
        )
        .say(
          'Two test files share the `deliveries` queue, so one sometimes takes the other’s message. Each needs a queue of its own.',
        ),
  },
  {
    name: 'Postgres 17 upgrade',
    branch: 'chore/postgres',
    hoursAgo: 30,
    tell: (story) =>
      story
        .ask('Plan the move to Postgres 17, with no downtime.')
        .plan(
          '# Postgres 17\n\n- [x] List the extensions\n- [ ] Replicate to a new cluster\n- [ ] Copy the sequences\n- [ ] Switch the pooler\n',
        )
        .say(
          '## Approach\n\nUse logical replication, and switch at the pooler.\n\n> Sequences are not replicated. Copy them just before the switch.',
        )
        .ask('Start with the replication.')
        .fail('The provider’s rate limit was reached (HTTP 429).'),
  },
  {
    name: '订单接口性能优化',
    branch: 'perf/orders',
    hoursAgo: 52,
    tell: (story) =>
      story
        .ask('订单列表接口很慢，帮我看看原因。')
        .view('src/routes/orders.ts', 'src/routes/products.ts')
        .run(
          '查看查询计划',
          'psql -f explain-orders.sql',
          'Seq Scan on orders  (rows=412903)\nExecution Time: 840.2 ms',
        )
        .create('migrations/014-orders-owner.sql', 'CREATE INDEX CONCURRENTLY orders_owner ON orders (owner_id, id);\n')
        .say('查询在做全表扫描。加上 `(owner_id, id)` 联合索引后，按游标分页可以直接走索引。'),
  },
  {
    name: 'rate limiter',
    branch: 'feat/limits',
    hoursAgo: 100,
    tell: (story) =>
      story
        .ask('Sketch a token bucket for the public routes.')
        .say(
          '```ts\nfunction take(bucket: Bucket, now: number): boolean {\n  bucket.level = Math.min(SIZE, bucket.level + (now - bucket.time) * RATE);\n  bucket.time = now;\n  return bucket.level >= 1 && bucket.level-- > 0;\n}\n```\n\nIt needs no timer: the level is worked out when a request comes.',
        ),
  },
  {
    name: 'API reference',
    branch: 'docs/reference',
    hoursAgo: 170,
    tell: (story) =>
      story
        .ask('Write a reference page for the routes.')
        .view(...ROUTES)
        .create(
          'docs/api.md',
          '# API\n\n| Route | Scope |\n|---|---|\n| `GET /users` | `users:read` |\n| `POST /users` | `users:write` |\n',
        )
        .say('I started `docs/api.md`, with the scope that each route needs.'),
  },
  {
    name: 'slim the Docker image',
    branch: 'chore/docker',
    hoursAgo: 290,
    tell: (story) =>
      story
        .ask('The image is 1.2 GB. Make it smaller.')
        .edit('Dockerfile', 'FROM node:22\nRUN npm install', 'FROM node:22-slim\nRUN npm ci --omit=dev')
        .run('Check the size of the image', 'docker image ls acme-api', 'REPOSITORY   SIZE\nacme-api     214MB')
        .say('It is **214 MB** now, from a slim base and no development packages.'),
  },
  {
    name: 'rename teams to groups',
    branch: 'main',
    hoursAgo: 500,
    tell: (story) => story.ask('Rename teams to groups everywhere.').view('src/routes/teams.ts').cancel(),
  },
  {
    name: 'first look',
    branch: 'main',
    hoursAgo: 1100,
    tell: (story) =>
      story
        .ask('What is this project?')
        .view('README.md', 'src/auth.ts')
        .say('A REST service on Express, with six resources and scoped bearer tokens.'),
  },
];
