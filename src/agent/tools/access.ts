import path from 'node:path';
import { UserError } from '../../base/errors';
import { inDiskCase } from '../../base/letter-case';
import { decodeText } from '../../base/text/decode';
import { displayPath } from '../../events/paths';
import { inheritedBy } from '../../store/home/inherited';
import { dataDir, sessionsDir } from '../../store/home/layout';
import { filesDir, planFile } from '../../store/home/notes';
import { statQuietly } from '../../store/home/stamp';
import { isInside, realPathOf } from '../../workspace/containment';
import { expandPath } from '../../workspace/place';
import { holdsPrivateKey, isSecret } from '../../workspace/secrets';
import { readStart } from '../references/content';
import type { Permission, ToolContext } from './tool';

const SEARCHED_FOR_KEYS_BYTES = 1_000_000;

const foldersOf = ({ cwd, addedFolders }: ToolContext) => [cwd, ...addedFolders];

const realPath = (file: string) => realPathOf(file) ?? file;

export const isPlan = (file: string, { ref }: ToolContext): boolean =>
  realPath(file) === path.join(realPath(ref.dir), path.basename(planFile(ref)));

const isNote = (file: string, place: ToolContext) => isPlan(file, place) || isInside([filesDir(place.ref)], file);

const holdsSecrets = (file: string) =>
  isSecret(file) ||
  isSecret(realPath(file)) ||
  (statQuietly(file)?.isFile() && holdsPrivateKey(decodeText(readStart(file, SEARCHED_FOR_KEYS_BYTES).bytes)));

/** Undefined if these paths may be read without a question. */
export function permissionToRead(files: string[], place: ToolContext): Permission | undefined {
  const isFree = (file: string) => isNote(file, place) || (isInside(foldersOf(place), file) && !holdsSecrets(file));
  const asked = files.filter((file) => !isFree(file)).map(realPath);
  if (asked.length === 0) return undefined;
  const isOutside = asked.some((file) => !isInside(foldersOf(place), file));
  const title = `Read ${asked.map((file) => displayPath(place.cwd, file)).join(', ')}`;
  const detail = isOutside ? "It is outside the session's folders." : 'It may hold secrets.';
  return {
    question: { kind: 'read', title, detail, covers: asked.length > 1 ? 'these paths' : 'this path' },
    scope: `read ${asked.join('\0')}`,
    request: { kind: 'read', intention: title, path: asked[0] },
  };
}

/** Undefined for the session's own notes. Throws for a file that no answer could allow. */
export function permissionToWrite(
  verb: string,
  file: string,
  diff: string[],
  place: ToolContext,
): Permission | undefined {
  if (isPlan(file, place)) return undefined;
  if (place.isPlanMode) throw new UserError(`In plan mode only ${planFile(place.ref)} may change.`);
  if (isNote(file, place)) return undefined;
  if (isInside([sessionsDir(place.ref.home), dataDir(place.ref.home)], file))
    throw new UserError(`${file} belongs to the session store, which tools may not change.`);
  const real = realPath(file);
  const isOutside = !isInside(foldersOf(place), file);
  // Git runs what its hooks and settings name, so changing them is as good as running a command.
  const isSpecial = isOutside || real.toLowerCase().split(path.sep).includes('.git');
  const title = `${verb} ${displayPath(place.cwd, isSpecial ? real : file)}`;
  return {
    question: {
      kind: 'edit',
      title,
      diff,
      detail: isOutside ? "It is outside the session's folders." : undefined,
      covers: isSpecial ? 'this file' : "all edits in the session's folders",
    },
    scope: isSpecial ? `write ${real}` : 'write',
    request: { kind: 'write', intention: title, fileName: file, diff: '', canOfferSessionApproval: true },
  };
}

/** The file that a tool's argument means. */
export const resolveGiven = (given: string, { cwd, environment, ref }: ToolContext): string =>
  inDiskCase(inheritedBy(ref)(expandPath(given, cwd, environment)));
