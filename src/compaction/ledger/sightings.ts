import { commandOf } from '../../events/calls';
import { baseName } from '../../events/paths';
import type { PastCall } from '../history';
import type { Fact, Pen } from './fact';

const SOURCE_PATH =
  /(?<![\w./\\:@$~-])(?:[A-Z]:\\|~?\/)?(?:[\p{L}\p{N}_.@-]+[\\/])*[\p{L}_][\p{L}\p{N}_.-]*\.(?:[cm]?[jt]sx?|vue|svelte|jsonl?|md|py|go|rs|cs|csproj|xaml|ps1|sh|ya?ml|toml|txt|log|html|s?css|xml|sql|java|kts?|swift|rb|php|lua|dart|[ch](?:pp)?)(?![\w(])/gu;
/** What tools make, and products whose names look like files. */
const GENERATED =
  /(?:^|\/)(?:node_modules|site-packages|dist|build|target|obj|\.git)\/|^(?:Node|Next|Vue|Nuxt|Three)\.js$/;
const TEXT_LENGTH = 20_000;
const MAX_CALLS = 120;
/** A file that the agent named in a command counts for this many that it only saw. */
const COMMAND_WEIGHT = 3;

function pathsIn(text: string, pen: Pen): string[] {
  const named = pen.relative(text.slice(0, TEXT_LENGTH).replace(/\S{300,}/g, '')).match(SOURCE_PATH) ?? [];
  return [
    ...new Set(
      named.map((path) =>
        pen
          .path(path)
          .replaceAll('\\', '/')
          .replace(/^(?:\.|[ab])\//, ''),
      ),
    ),
  ];
}

/** The most telling first: one of a few results says more than one of a long listing, and a late one more than an early one. */
function rankedPaths(calls: readonly PastCall[], pen: Pen): string[] {
  const opened = new Set(calls.flatMap(({ result }) => result?.files?.map(baseName) ?? []));
  const found = new Map<string, { path: string; score: number }>();
  const others = calls.filter(({ result }) => result && !result.files).slice(-MAX_CALLS);
  const note = (paths: string[], weight: number) => {
    for (const path of paths.filter((it) => !GENERATED.test(it) && !opened.has(baseName(it)))) {
      const known = found.get(baseName(path)) ?? { path, score: 0 };
      known.score += weight / Math.sqrt(paths.length);
      if (!known.path.includes('/')) known.path = path;
      found.set(baseName(path), known);
    }
  };
  for (const [at, past] of others.entries()) {
    const lateness = 1 + (2 * at) / others.length;
    note(pathsIn(commandOf(past.call) ?? '', pen), COMMAND_WEIGHT * lateness);
    note(pathsIn(past.output, pen), lateness);
  }
  const worth = ({ path, score }: { path: string; score: number }) => (path.includes('/') ? score : score / 2);
  return [...found.values()].sort((a, b) => worth(b) - worth(a)).map(({ path }) => path);
}

/** The files that commands, searches and reports named and that no file tool opened, by folder. */
export function sightingsOf(calls: readonly PastCall[], pen: Pen): Fact[] {
  const ranked = rankedPaths(calls, pen);
  const line = (tokens: number) => {
    const folders = new Map<string, string[]>();
    let left = tokens;
    for (const path of ranked) {
      const folder = path.slice(0, path.lastIndexOf('/') + 1);
      left -= pen.count(folders.has(folder) ? baseName(path) : path) + 2;
      if (left < 0) break;
      folders.set(folder, [...(folders.get(folder) ?? []), baseName(path)]);
    }
    return Array.from(folders, ([folder, names]) =>
      folder && names.length > 1 ? `${folder}{${names.join(', ')}}` : folder + names.join(', '),
    )
      .sort()
      .join('; ');
  };
  return [{ at: 0, turn: 0, text: () => '', line }];
}
