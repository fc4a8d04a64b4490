import { explain, UserError } from '../../base/errors';
import { labelled } from './content';
import type { Disk } from './disk';
import { countLeftOut, membersOf } from './members';
import { PIPED } from './mentions';
import { fetchPage, type WebPage } from './page';
import { type Part, PartReader, withTextChecked } from './parts';
import { describeLeftOut, type Reference, type ReferenceOptions } from './reference';
import { findTargets, isAllowed, rootsOf, type Target } from './targets';

const MOST_URLS = 20;
/** A longer list of paths would cost more than the model listing the folder itself. */
const MOST_PATHS_OF_FOLDER = 200;

/** A reference and what it sends. One that has not been read has no parts. */
export interface Gathered {
  reference: Reference;
  parts?: Part[];
}

/** Present only when the prompt is being sent. Until then no URL is fetched. */
export interface Sending {
  saveDir?: string;
}

/** Reads what a prompt refers to. A reference that fails has a `fault`, and the others are still read. */
export async function gather(prompt: string, options: ReferenceOptions, disk: Disk, sending?: Sending) {
  const { targets, unmatched } = await findTargets(prompt, options, disk);
  const outside = [...new Set(targets.flatMap((target) => (isAllowed(options, target.outside) ? [] : target.outside)))];
  const urls = [...new Set(targets.flatMap((target) => (target.kind === 'url' ? target.label : [])))];
  if (urls.length > MOST_URLS)
    throw new UserError(`The prompt has ${urls.length} URLs, and the limit is ${MOST_URLS}.`);
  const pages = new Map<string, Promise<WebPage>>();
  const secrets = new Set<string>();
  const reader = new PartReader(options);

  async function partsOf(target: Target, reference: Reference): Promise<Part[] | undefined> {
    if (!isAllowed(options, target.outside)) return undefined;
    if (target.kind === 'file') return [reader.file(target.path, target.lines)];
    if (target.kind === 'piped')
      return [withTextChecked({ name: 'the piped text', key: PIPED, text: labelled('stdin', {}, options.piped) })];
    if (target.kind === 'url') {
      const page = await pages.get(target.label);
      return page && [reader.page(target.label, page, sending?.saveDir)];
    }
    const { files, leftOut } = await membersOf(target, rootsOf(options), disk);
    const members = files.flatMap((file) => {
      const member = reader.member(file);
      if (typeof member !== 'string') return member;
      countLeftOut(leftOut, member);
      return [];
    });
    Object.assign(reference, { files: members.length, leftOut });
    const folder = target.kind === 'folder' ? reader.path(target.path, 'directory') : undefined;
    if (reader.isOnDemand && (!folder || members.length <= MOST_PATHS_OF_FOLDER)) return members;
    if (reader.isOnDemand && folder) {
      reference.leftOut = {};
      return [{ ...folder, warning: 'attached whole, as one path', isSecret: Boolean(leftOut.secret) }];
    }
    const about = { path: target.label, files: String(members.length), left_out: describeLeftOut(leftOut) };
    return [
      { name: target.label, key: `\0${target.label}`, ...folder, text: labelled(target.kind, about) },
      ...members,
    ];
  }

  const gathered: Gathered[] = [];
  const sent = new Set<string>();
  async function read(target: Target): Promise<void> {
    const { kind, label, start, end } = target;
    const isOutside = target.outside.length > 0;
    const reference: Reference = {
      kind,
      label,
      start,
      end,
      files: 1,
      leftOut: {},
      isOutside,
      isOnDemand: reader.isOnDemand && kind !== 'piped',
    };
    const parts = await partsOf(target, reference).catch((error) => {
      reference.fault = error instanceof UserError ? error.message : `cannot be read: ${explain(error)}`;
      return undefined;
    });
    if (parts?.[0]?.image) Object.assign(reference, { kind: 'image', isOnDemand: false });
    const secret = parts?.find((part) => part.isSecret)?.attachment?.path;
    if (secret && !options.allowSecrets?.includes(secret)) secrets.add(secret);
    reference.warning = parts?.find((part) => part.warning)?.warning ?? (secret && 'may hold secrets');
    gathered.push({ reference, parts: parts?.filter(({ key }) => !sent.has(key) && sent.add(key)) });
  }

  for (const target of targets) if (target.kind !== 'url') await read(target);
  // Nothing is fetched for a prompt that the user may yet refuse to send.
  if (sending && outside.length + secrets.size === 0) for (const url of urls) pages.set(url, fetchPage(url));
  await Promise.allSettled(pages.values());
  for (const target of targets) if (target.kind === 'url') await read(target);
  gathered.sort((a, b) => a.reference.start - b.reference.start);
  return { gathered, outside, secrets: [...secrets], unmatched };
}
