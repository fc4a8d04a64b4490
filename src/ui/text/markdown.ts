import type { MarkedToken, Marked as Parser, Token, Tokens } from 'marked';
import { inert } from '../../base/text/inert';
import type { Marked, Role } from '../../base/text/roles';
import { fill, fit, piece, type Row, space, widthOf } from './row';
import { prefixed, wrap } from './wrap';

export type Highlight = (code: string, language: string) => Marked[] | undefined;

/** Lets one of the parser's costly patterns run only where a cheap one matches. False hands over to the parser's own rule. */
const onlyAt = (start: RegExp) => (source: string) => (start.test(source) ? false : undefined);
const tokenizer = {
  lheading: onlyAt(/\n {0,3}[=-]+ *(?:\n|$)/),
  blockquote: onlyAt(/^ {0,3}>/),
  html: onlyAt(/^ {0,3}</),
};
let parser: Parser | undefined;

/** marked builds its patterns when it is loaded, which a frame without Markdown need not wait for. */
function createParser(): Parser {
  const { Marked } = require('marked') as typeof import('marked');
  const { default: cjkFriendly } = require('marked-cjk-friendly') as typeof import('marked-cjk-friendly');
  return new Marked({ gfm: true, tokenizer }, cjkFriendly());
}
/** Deeper nesting than this leaves no room for text, and is shown as it was typed. */
const MIN_WIDTH = 8;

/** A link shows its text. One that leads to the web also names its site, unless the text does. */
function siteOf({ href, text }: Tokens.Link): string {
  const host = /^https?:/i.test(href) && URL.canParse(href) ? new URL(href).host : '';
  return host && !text.includes(host) ? ` (${host})` : '';
}

function inline(tokens: Token[] = [], role?: Role): Marked[] {
  return (tokens as MarkedToken[]).flatMap((token): Marked[] => {
    switch (token.type) {
      case 'strong':
        return inline(token.tokens, role ?? 'strong');
      case 'em':
        return inline(token.tokens, role ?? 'emphasis');
      case 'del':
        return [[token.raw, 'muted']];
      case 'codespan':
        return [[token.text, 'code']];
      case 'br':
        return [['\n']];
      case 'link':
        return token.text === token.href || !token.raw.startsWith('[')
          ? [[token.text, 'link']]
          : [...inline(token.tokens, 'link'), [siteOf(token), 'muted']];
      case 'checkbox':
        return [];
      case 'escape':
        return [[token.text, role]];
      case 'text':
        return token.tokens ? inline(token.tokens, role) : [[token.raw, role]];
      default:
        return [[token.raw, role]];
    }
  });
}

function table({ header, rows, align }: Tokens.Table, width: number): Row[] {
  const cells = [
    header.map((cell) => inline(cell.tokens, 'strong')),
    ...rows.map((row) => row.map((cell) => inline(cell.tokens))),
  ];
  const widths = header.map((_cell, column) =>
    Math.max(2, ...cells.flatMap((row) => wrap(row[column] ?? [], width).map(widthOf))),
  );
  const room = width - 3 * (widths.length - 1);
  if (room < 6 * widths.length) {
    return cells
      .slice(1)
      .flatMap((row, at) => [
        ...(at > 0 ? [[]] : []),
        ...row.flatMap((cell, column) => wrap([...(cells[0]?.[column] ?? []), [': ', 'muted'], ...cell], width)),
      ]);
  }
  for (let excess = widths.reduce((a, b) => a + b) - room; excess > 0; excess--)
    (widths[widths.indexOf(Math.max(...widths))] as number)--;
  const joined = (parts: Row[], between: string): Row =>
    parts.flatMap((part, column) => (column > 0 ? [piece(between, 'border'), ...part] : part));
  const [head = [], ...body] = cells.map((row) => {
    const wrapped = widths.map((columns, column) => wrap(row[column] ?? [], columns));
    return Array.from({ length: Math.max(...wrapped.map((lines) => lines.length)) }, (_, line) =>
      joined(
        widths.map((columns, column) => {
          const text = wrapped[column]?.[line] ?? [];
          return fit(align[column] === 'right' ? [space(columns - widthOf(text)), ...text] : text, columns);
        }),
        ' │ ',
      ),
    );
  });
  return [
    ...head,
    joined(
      widths.map((columns) => [fill('─', columns, 'border')]),
      '─┼─',
    ),
    ...body.flat(),
  ];
}

function list({ items, ordered, start }: Tokens.List, width: number, highlight: Highlight): Row[] {
  return items.flatMap((item, at) => {
    const marker = piece(
      `${ordered ? `${Number(start) + at}.` : '•'} ${item.task ? (item.checked ? '[✓] ' : '[ ] ') : ''}`,
      'muted',
    );
    const rows = blocks(item.tokens, width - marker.width, highlight);
    return prefixed(rows.length > 0 ? rows : [[]], [marker], [space(marker.width)]);
  });
}

function block(token: MarkedToken, width: number, highlight: Highlight): Row[] {
  if (width < MIN_WIDTH) return wrap([[token.raw.trimEnd()]], width);
  switch (token.type) {
    case 'heading':
      return wrap(inline(token.tokens, 'heading'), width);
    case 'paragraph':
    case 'text':
      return wrap(token.tokens ? inline(token.tokens) : [[token.text]], width);
    case 'code': {
      const language = /^[\w#+-]+/.exec(token.lang ?? '')?.[0];
      return prefixed(wrap((language && highlight(token.text, language)) || [[token.text]], width - 2, false), [
        piece('│ ', 'border'),
      ]);
    }
    case 'blockquote':
      return prefixed(blocks(token.tokens, width - 2, highlight), [piece('▎ ', 'muted')]);
    case 'list':
      return list(token, width, highlight);
    case 'table':
      return table(token, width);
    case 'hr':
      return [[fill('─', width, 'border')]];
    case 'checkbox':
    case 'space':
      return [];
    default:
      return wrap([[token.raw.trimEnd()]], width);
  }
}

function blocks(tokens: Token[], width: number, highlight: Highlight): Row[] {
  const rows: Row[] = [];
  for (const [at, token] of (tokens as MarkedToken[]).entries()) {
    const before = tokens[at - 1];
    const own = block(token, width, highlight);
    if (own.length > 0 && rows.length > 0 && (before?.type === 'space' || before?.raw.endsWith('\n\n'))) rows.push([]);
    rows.push(...own);
  }
  return rows;
}

export function markdownRows(text: string, width: number, highlight: Highlight): Row[] {
  parser ??= createParser();
  try {
    return [...blocks(parser.lexer(inert(text)), width, highlight), ...(text.endsWith('\n\n') ? [[]] : [])];
  } catch {
    // Nesting that overflows the parser's stack.
    return wrap([[text]], width);
  }
}
