import hljs from 'highlight.js/lib/common';
import dockerfile from 'highlight.js/lib/languages/dockerfile';
import powershell from 'highlight.js/lib/languages/powershell';
import type { Marked, Role } from '../../base/text/roles';
import { serve, yieldToScreen } from '../../base/threads';

hljs.registerLanguage('dockerfile', dockerfile);
hljs.registerLanguage('powershell', powershell);

const SCOPES: [RegExp, Role][] = [
  [/keyword|selector-tag|name$|meta/, 'keyword'],
  [/string|regexp|addition/, 'string'],
  [/number|literal|symbol|variable/, 'number'],
  [/title|built_in|type|attr|section|selector/, 'function'],
  [/comment|quote/, 'comment'],
  [/deletion/, 'removed'],
];
const ENTITIES: Record<string, string> = { '&amp;': '&', '&lt;': '<', '&gt;': '>', '&quot;': '"', '&#x27;': "'" };

const service = {
  highlight(code: string, language: string): Marked[] {
    if (!hljs.getLanguage(language)) return [[code]];
    const roles: (Role | undefined)[] = [];
    const pieces: Marked[] = [];
    for (const [text, scope] of hljs
      .highlight(code, { language, ignoreIllegals: true })
      .value.matchAll(/<span class="([^"]*)">|<\/span>|[^<]+/g)) {
      if (scope !== undefined) roles.push(SCOPES.find(([pattern]) => pattern.test(scope))?.[1]);
      else if (text === '</span>') roles.pop();
      else pieces.push([text.replace(/&[^;]+;/g, (entity) => ENTITIES[entity] ?? entity), roles.at(-1)]);
    }
    return pieces;
  },
};

export type HighlightService = typeof service;
yieldToScreen(8);
serve(service);
