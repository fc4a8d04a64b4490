import { baseName } from '../../events/paths';
import type { PastCall } from '../history';
import type { Fact, Pen } from './fact';

const SOURCE_PATH =
  /(?<![\w./\\:@-])(?:[\p{L}\p{N}_.@-]+[\\/])*[\p{L}_][\p{L}\p{N}_.-]*\.(?:[cm]?[jt]sx?|vue|svelte|json|md|py|go|rs|cs|csproj|xaml|ps1|sh|ya?ml|toml|html|s?css|xml|sql|java|kts?|swift|rb|php|lua|dart|[ch](?:pp)?)(?![\w(])/gu;
const GENERATED = /(?:^|\/)(?:node_modules|dist|build|target|obj|\.git)\//;
const OUTPUT_LENGTH = 20_000;
const SIGHTING_CALLS = 60;
const SIGHTING_TOKENS = 10;

/** The project's files that searches, listings and reports named and that were never opened, by folder. */
export function sightingsOf(calls: readonly PastCall[], pen: Pen): Fact[] {
  const opened = new Set(calls.flatMap(({ result }) => result?.files?.map(baseName) ?? []));
  const scores = new Map<string, { path: string; score: number }>();
  const others = calls.filter(({ result }) => result && !result.files).slice(-SIGHTING_CALLS);
  for (const [at, past] of others.entries()) {
    const named = pen.relative(past.output.slice(0, OUTPUT_LENGTH).replace(/\S{300,}/g, '')).match(SOURCE_PATH) ?? [];
    const paths = [...new Set(named.map((path) => path.replaceAll('\\', '/').replace(/^(?:\.\/|[ab]\/)/, '')))];
    for (const path of paths.filter((it) => !GENERATED.test(it) && !opened.has(baseName(it)))) {
      const known = scores.get(baseName(path)) ?? { path, score: 0 };
      // One of a few results says more than one of a long listing, and a late one more than an early one.
      known.score += (1 + (2 * at) / others.length) / Math.sqrt(paths.length);
      if (!known.path.includes('/')) known.path = path;
      scores.set(baseName(path), known);
    }
  }
  const ranked = [...scores.values()].filter(({ path }) => path.includes('/')).sort((a, b) => b.score - a.score);
  const line = (tokens: number) => {
    const folders = new Map<string, string[]>();
    for (const { path } of ranked.slice(0, tokens / SIGHTING_TOKENS)) {
      const folder = path.slice(0, path.lastIndexOf('/') + 1);
      folders.set(folder, [...(folders.get(folder) ?? []), baseName(path)]);
    }
    const listed = Array.from(
      folders,
      ([folder, names]) => folder + (names.length > 1 ? `{${names.join(', ')}}` : names[0]),
    );
    return listed.sort().join('; ');
  };
  return [{ at: 0, turn: 0, text: () => '', line }];
}
