import fs from 'node:fs';
import path from 'node:path';
import glob from 'fast-glob';
import ignore from 'ignore';
import { atBestEffort, UserError } from '../../../base/errors';
import { type Fields, fieldsOf, textOf } from '../../../base/fields';
import { namesIn } from '../../../base/files';
import { formatBytes } from '../../../base/text/format';
import { parseYaml } from '../../../base/text/yaml';
import { filesNamedBy } from '../../../events/calls';
import type { Message } from '../../../store/index/messages';
import { contains, isInside } from '../../../workspace/containment';
import { gitRootOf } from '../../../workspace/place';
import { holdsPrivateKey, isSecret } from '../../../workspace/secrets';
import { isNotText, labelled, readStart, textOfFile } from '../../references/content';
import type { ToolContext } from '../../tools/tool';

const MAX_BYTES = 1_000_000;
const MAX_DEPTH = 8;

/** Where instructions are: `named` files in any letter case, and the files of `rules`, which may be for some files only. */
interface Places {
  named: string[];
  rules: Record<string, string>;
  /** The user's own may be links to anywhere. A project may be anyone's. */
  isOwn?: boolean;
}
const IN_HOME: Places = {
  named: ['copilot-instructions.md'],
  rules: { instructions: '**/*.instructions.md' },
  isOwn: true,
};
const IN_EXTRA_FOLDER: Places = {
  named: ['agents.md'],
  rules: { '': '*.instructions.md', '.github/instructions': '**/*.instructions.md' },
  isOwn: true,
};
const IN_PROJECT: Places = {
  named: ['.github/copilot-instructions.md', 'agents.md', 'claude.md', '.claude/claude.md', 'gemini.md'],
  rules: { '.github/instructions': '**/*.instructions.md', '.claude/rules': '**/*.md' },
};

const FRONT_MATTER = /^---[ \t]*\n([\s\S]*?)\n---[ \t]*(?:\n|$)/;
const COMMA_OUTSIDE_BRACES = /,(?![^{]*})/;
const EVERY_FILE = ['*', '**', '**/*'];
const CODE = /```[\s\S]*?```|`[^`\n]*`/g;
const IMPORT = /(?<=^|\s)@(\S*[^\s.,;:)])/g;

interface InstructionFile {
  file: string;
  text: string;
  /** The folders from which it may bring in other files. */
  bounds: string[];
  /** Set if it is for some files only. */
  scope?: { patterns: string[]; description: string; matches(relative: string): boolean };
}

function spellingsOf(file: string): string[] {
  const [folder, name] = [path.dirname(file), path.basename(file)];
  const names = fs.existsSync(folder) ? (atBestEffort(() => namesIn(folder)) ?? []) : [];
  return names.filter((it) => it.toLowerCase() === name).map((it) => path.join(folder, it));
}

function filesMatching(cwd: string, pattern: string, followSymbolicLinks: boolean): string[] {
  if (!fs.existsSync(cwd)) return [];
  const options = { cwd, followSymbolicLinks, deep: MAX_DEPTH, onlyFiles: false, caseSensitiveMatch: false };
  const files = glob.sync(pattern, { ...options, suppressErrors: true });
  return files.sort().map((file) => path.join(cwd, file));
}

/** Empty for what must not be sent unasked. */
function textIn(file: string): string {
  if (!atBestEffort(() => fs.statSync(file))?.isFile() || isSecret(fs.realpathSync(file))) return '';
  const { bytes, size } = readStart(file, MAX_BYTES);
  if (isNotText(bytes)) return '';
  if (size > MAX_BYTES) throw new UserError(`${file} has ${formatBytes(size)}. Instructions can have up to 1 MB.`);
  const text = textOfFile(bytes).trim();
  return holdsPrivateKey(text) ? '' : text;
}

/** A pattern that starts with a star is no valid YAML unless it is quoted, but Copilot takes it. */
function fieldsIn(frontMatter: string): Fields {
  const quoted = frontMatter.replace(/^([ \t]*(?:\w+:|-)[ \t]+)(\*.*)$/gm, "$1'$2'");
  return fieldsOf(atBestEffort(() => parseYaml(Buffer.from(quoted))));
}

const listIn = (value: unknown) =>
  [value].flat().flatMap((item) =>
    textOf(item)
      .split(COMMA_OUTSIDE_BRACES)
      .flatMap((word) => word.trim() || []),
  );

/** A pattern with no slash matches in any folder. */
function matcherOf(patterns: string[]): (relative: string) => boolean {
  const expanded = atBestEffort(() => glob.generateTasks(patterns).flatMap(({ positive }) => positive)) ?? [];
  const rules = ignore().add(expanded.map((pattern) => pattern.replace(/^\.\//, '/')));
  return (relative) => ignore.isPathValid(relative) && rules.ignores(relative);
}

function asRule(found: InstructionFile): InstructionFile[] {
  const [head = '', frontMatter = ''] = FRONT_MATTER.exec(found.text) ?? [];
  const { applyTo, paths, description, excludeAgent } = fieldsIn(frontMatter);
  if (listIn(excludeAgent).some((agent) => agent === 'coding-agent' || agent === 'cloud-agent')) return [];
  const patterns = listIn(applyTo ?? paths);
  const text = found.text.slice(head.length).trim();
  if (patterns.every((pattern) => EVERY_FILE.includes(pattern))) return [{ ...found, text }];
  return [{ ...found, text, scope: { patterns, description: textOf(description), matches: matcherOf(patterns) } }];
}

function instructionsIn(base: string, { named, rules, isOwn = false }: Places, bounds: string[]): InstructionFile[] {
  const read = (files: string[]) =>
    files.filter((file) => isOwn || isInside(bounds, file)).map((file) => ({ file, text: textIn(file), bounds }));
  const ofRules = Object.entries(rules).flatMap(([folder, pattern]) =>
    filesMatching(path.join(base, folder), pattern, isOwn),
  );
  return [...read(named.flatMap((name) => spellingsOf(path.join(base, name)))), ...read(ofRules).flatMap(asRule)];
}

/** The instruction files that Copilot CLI follows, as they are on disk now. Make one for each request. */
export class Instructions {
  /** The paragraphs for the system prompt. */
  readonly standing: string[];
  readonly #root: string;
  readonly #folders = new Set<string>();
  readonly #given = new Set(['']);
  /** Those for some files only, until one of those files comes up. */
  #waiting: InstructionFile[] = [];

  constructor(private readonly place: ToolContext) {
    const { home, variables } = place.environment;
    this.#root = gitRootOf(place.cwd) ?? place.cwd;
    const extra = listIn(variables.COPILOT_CUSTOM_INSTRUCTIONS_DIRS)
      .map((folder) => path.resolve(place.cwd, folder))
      .flatMap((folder) => instructionsIn(folder, IN_EXTRA_FOLDER, [folder]));
    const texts = this.#give([...instructionsIn(home, IN_HOME, [home]), ...extra, ...this.#findDownTo(place.cwd)]);
    const rows = this.#waiting.map(
      ({ file, scope }) => `- ${scope?.patterns.join(', ')}: ${file}${scope?.description && ` (${scope.description})`}`,
    );
    const lead =
      'These instructions are for the files that match their patterns. View them before you write such a file.';
    this.standing = rows.length > 0 ? [...texts, [lead, ...rows].join('\n')] : texts;
  }

  /** From the repository's root down, so that the nearest has the last word. Each folder is looked at once. */
  #findDownTo(folder: string): InstructionFile[] {
    if (this.#folders.has(folder) || !contains(this.#root, folder)) return [];
    this.#folders.add(folder);
    const above = this.#findDownTo(path.dirname(folder));
    return [...above, ...instructionsIn(folder, IN_PROJECT, [this.#root, ...this.place.addedFolders])];
  }

  #give(found: InstructionFile[]): string[] {
    this.#waiting.push(...found.filter(({ scope, text }) => scope && text));
    return found.filter(({ scope }) => !scope).flatMap((it) => this.#paragraphsOf(it));
  }

  /** Its text, and that of the files that it names with `@`. No text is given twice. */
  #paragraphsOf({ file, text, bounds }: InstructionFile): string[] {
    if (this.#given.has(text)) return [];
    this.#given.add(text);
    const imported = Array.from(text.replace(CODE, '').matchAll(IMPORT), ([, name = '']) =>
      path.resolve(path.dirname(file), name),
    )
      .filter((other) => isInside(bounds, other))
      .flatMap((other) => this.#paragraphsOf({ file: other, text: atBestEffort(() => textIn(other)) ?? '', bounds }));
    return [`Instructions from ${file}. Follow them.\n${labelled('instructions', {}, text)}`, ...imported];
  }

  /** Those that have not been given yet, of the folders above a file and of the patterns that it matches. */
  #paragraphsFor(file: string): string[] {
    if (!contains(this.#root, file)) return [];
    const ofFolders = this.#give(this.#findDownTo(path.dirname(file)));
    const relative = path.relative(this.#root, file).replaceAll(path.sep, '/');
    const due = this.#waiting.filter(({ scope }) => scope?.matches(relative));
    this.#waiting = this.#waiting.filter((it) => !due.includes(it));
    return [...ofFolders, ...due.flatMap((it) => this.#paragraphsOf(it))];
  }

  /** The messages, with further instructions after the prompt or the calls that first bring up a file that they are for. */
  addTo(messages: readonly Message[]): Message[] {
    const files: string[] = [];
    return messages.flatMap((message, index): Message[] => {
      if (message.role === 'user') files.push(...message.attachments.flatMap((attachment) => attachment.path ?? []));
      if (message.role === 'assistant') files.push(...message.calls.flatMap((it) => filesNamedBy(it, this.place.cwd)));
      if (messages[index + 1]?.role === 'tool') return [message];
      const text = files
        .splice(0)
        .flatMap((file) => this.#paragraphsFor(file))
        .join('\n\n');
      return text ? [message, { role: 'user', text, attachments: [] }] : [message];
    });
  }
}
