import { ISSUE_TOKENS, ROUTES } from './project';

/** One reply of the scripted model. */
export interface ScriptLine {
  text: string;
  calls?: { name: string; args: object }[];
}

const view = (path: string) => ({ name: 'view', args: { path } });

const REFRESH = `import { createHash, randomBytes } from 'node:crypto';
import { db } from './db';

const REFRESH_DAYS = 30;
const hashOf = (token: string) => createHash('sha256').update(token).digest('hex');

export async function createRefreshToken(userId: string) {
  const token = randomBytes(32).toString('base64url');
  await db.refreshTokens.insert({ hash: hashOf(token), userId, days: REFRESH_DAYS });
  return token;
}

/** A token works once. */
export const redeemRefreshToken = (token: string) => db.refreshTokens.take(hashOf(token));
`;

const ISSUE_BOTH = `export async function issueTokens(userId: string, scopes: string[]) {
  return {
    accessToken: sign({ userId, scopes }, ACCESS_SECONDS),
    refreshToken: await createRefreshToken(userId),
  };
}`;

const JWT_IMPORT = "import { sign, verify } from './jwt';";

/** Each prompt of the demo, with the replies that follow it. */
export const SCENES: Record<string, ScriptLine[]> = {
  'Add refresh tokens to @src/auth.ts': [
    {
      text: 'I’ll start with the token store. It keeps only a hash, so a leaked table signs no one in.',
      calls: [{ name: 'create', args: { path: 'src/refresh.ts', file_text: REFRESH } }],
    },
    {
      text: 'Now `issueTokens` can return both tokens.',
      calls: [
        { name: 'edit', args: { path: 'src/auth.ts', old_str: ISSUE_TOKENS, new_str: ISSUE_BOTH } },
        {
          name: 'edit',
          args: {
            path: 'src/auth.ts',
            old_str: JWT_IMPORT,
            new_str: `${JWT_IMPORT}\nimport { createRefreshToken } from './refresh';`,
          },
        },
      ],
    },
    {
      text: 'Refresh tokens are in:\n\n- `src/refresh.ts` stores a **SHA-256 hash**, and a token works once.\n- `issueTokens` is now `async`:\n\n```ts\nconst { accessToken, refreshToken } = await issueTokens(user.id, scopes);\n```',
    },
  ],
  'Check that every route still works with that.': [
    { text: 'I’ll read the routes again, three at a time. Watch the gauge fill.', calls: ROUTES.slice(0, 3).map(view) },
    { text: 'These only use `requireScope`, which has not changed. On to the rest.', calls: ROUTES.slice(3).map(view) },
    {
      text: 'Last, every place that touches a token or a scope.',
      calls: [{ name: 'grep', args: { pattern: 'issueTokens|requireScope', paths: ['src'], '-C': 1 } }],
    },
    {
      text: 'No route has to change. The one caller of `issueTokens`, in `src/login.ts`, returns its promise as it is.\n\nThe context has passed 80%, so ctxdeck is compacting it in the background while I write this. A checkpoint appears when it is done, and the gauge drops.',
    },
  ],
  'What was the rule that I gave you at the start?': [
    {
      text: 'That turn has been compacted, so I’ll look up your exact words.',
      calls: [{ name: 'recall', args: { query: 'One rule' } }],
    },
    {
      text: 'You said: *“never store a token in plain text.”* The store keeps hashes only.\n\nThat is the end of the script. Look around, or type a prompt of your own.',
    },
  ],
};

/** The prompt of the session that waits for the user, the question that follows it, and the reply to any answer. */
export const WAITING = {
  prompt: 'Good. Release it.',
  asks: {
    text: 'The export is ready. One thing is yours to decide.',
    calls: [
      { name: 'ask_user', args: { question: 'Release as 2.4.0, or as a beta?', choices: ['2.4.0', 'A beta first'] } },
    ],
  },
  thanks: { text: 'Noted. This is the demo, so nothing is released.' },
};

/** For whatever the user types. */
export function improvise(prompt: string): ScriptLine[] {
  const isChinese = /\p{Script=Han}/u.test(prompt);
  const word = prompt.match(/[A-Za-z]{4,40}|\p{Script=Han}{2}/gu)?.sort((a, b) => b.length - a.length)[0];
  const closing = isChinese
    ? '我只是演示用的脚本模型，无法真正回答。设置 `COPILOT_PROVIDER_BASE_URL` 和 `COPILOT_MODEL`，或安装 Copilot CLI，即可使用真实模型。'
    : 'I am only the demo’s scripted model, so I cannot really answer. The tools, the gauge, `/compact` and `/undo` are all real: try them.\n\nFor a real model, set `COPILOT_PROVIDER_BASE_URL` and `COPILOT_MODEL`, or install Copilot CLI, and run `ctxdeck`.';
  if (!word) return [{ text: closing }];
  const text = isChinese ? `我先在项目里搜索“${word}”。` : `I’ll look for “${word}” in the project.`;
  return [{ text, calls: [{ name: 'grep', args: { pattern: word, '-i': true, head_limit: 10 } }] }, { text: closing }];
}

export const NARRATIVE = `<goal>Add refresh tokens to the API. No token may be stored in plain text.</goal>
<decisions>The store keeps a SHA-256 hash, and a token works once. These notes come from the demo's script.</decisions>
<next_step>Finish checking the routes.</next_step>
<checkpoint_title>Refresh tokens</checkpoint_title>`;
