/** It may be indented or quoted. It ends with backticks that start or end a line, or else with the prompt. */
const FENCE = /^[ \t>]*(?<fence>`{3,})[^\n`]*\n[\s\S]*?(?:^[ \t>]*\k<fence>`*|\k<fence>[ \t]*$|(?![\s\S]))/;
const FENCE_IN_MID_LINE = /(?<![`\\])(?<run>`{3,})(?!`)[\s\S]*?\k<run>`*/;
/** Python underlines errors with tildes, so these have to stand alone and be closed. */
const TILDE_FENCE = /^[ \t>]*(?<tildes>~{3,20}) ?\w*\r?\n(?:(?![ \t>]*\k<tildes>)[^\n]*\n)*?[ \t>]*\k<tildes>~*$/;
const INLINE = /(?<![`\\])(?<ticks>`{1,2})(?!`)(?:(?!\n[ \t\r]*\n|```)[\s\S])*?(?<!`)\k<ticks>(?!`)/;
/** One pattern, because whichever opens first holds the others' marks as plain text. */
const MARKDOWN_CODE = new RegExp(
  [FENCE, FENCE_IN_MID_LINE, TILDE_FENCE, INLINE].map(({ source }) => source).join('|'),
  'gm',
);
const DOC_COMMENT = /(?<!\S)\/\*\*\s[\s\S]{0,4000}?\*\//g;

/** Firefox and Safari write `name@place:line:column`, with no name for the top level. */
const FRAME = /^[ \t>]*[!-?A-~]{0,200}@(?:[^\s@"']\S{0,2000}?(?: line \d+ > \w+)*|debugger eval code):\d+:\d+[ \t]*$/gm;
/** V8 and the JVM write `at name (place:line:column)`. */
const AT_FRAME = /^[ \t>]*at .{0,500}:\d+(?::\d+)?\)[ \t\r]*$|^[ \t>]+at .{0,500}:\d+:\d+[ \t\r]*$/gm;
/** A URL with a line number is a frame wherever it stands. */
const URL_FRAME = /@https?:\/\/[^\s/]+\/\S{0,2000}?(?::\d+:\d+(?![\w/])|\.[cm]?[jt]sx?:\d+(?![\w/])| line \d+ > )/gi;

const DECORATOR = String.raw`@[a-z_][\w.]*(?:\(.{0,500}\))?`;
const DECLARATION =
  '(?:async +)?(?:def|class|function|fun|func|export|public|private|protected|static|void|val|var) +[\\w<]';
/** Without the declaration below it, a line such as `@tests` may well mean the folder. */
const DECORATED = new RegExp(String.raw`^(?:[ \t]*${DECORATOR}[ \t]*\r?\n){1,20}[ \t]*${DECLARATION}`, 'gim');

/** A scope or an alias, in an import or as a key of `package.json`. */
const MODULE = /\b(?:from|import|require)[ (]{1,2}["']@|"@[\w.-]*\/[^\s"]{1,200}" ?:/g;
/** Only up to the end of the packages, since the sentence may go on. */
const INSTALL =
  /\b(?:(?:npm|pnpm|yarn|bun) +(?:i|install|add|remove|uninstall)|npx)(?: +(?:-[\w-]+|@[\w.-]+\/[\w@^~-]+(?![\w/]|\.\w))){1,50}/g;
const CURL_DATA = /(?<=\s)(?:-d|--data(?:-\w+)?|--json|(?:-F|--form) ["']?[\w-]{1,50}=) ?["']?@/g;

const CODE = [MARKDOWN_CODE, DOC_COMMENT, FRAME, AT_FRAME, URL_FRAME, DECORATED, MODULE, INSTALL, CURL_DATA];

/** The prompt with spaces in place of code and stack traces, where an `@` has a meaning of its own. */
export const withoutCode = (prompt: string): string =>
  CODE.reduce((prose, pattern) => prose.replace(pattern, (code) => ' '.repeat(code.length)), prompt);
