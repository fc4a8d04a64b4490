/** Strings packed into one, which is quick to search and takes little memory. */
export interface Packed {
  text: string;
  /** One more than there are strings: each ends where the next starts. */
  starts: Int32Array;
}

/** The files and folders of a workspace, shortest first. A folder ends in `/`. */
export interface PathIndex {
  paths: Packed;
  folded: Packed;
  /** Where each last segment starts in `folded`. */
  nameStarts: Int32Array;
  /** Which characters each path, and each last segment, has. */
  masks: Int32Array;
  nameMasks: Int32Array;
}

export const foldPath = (text: string): string => text.normalize('NFKC').toLowerCase().replaceAll('\\', '/');

export const itemOf = ({ text, starts }: Packed, index: number): string => text.slice(starts[index], starts[index + 1]);

/** A bit for each letter, and six shared by all other characters. */
export function maskOf(text: string, from = 0): number {
  let mask = 0;
  for (let at = from; at < text.length; at++) {
    const code = text.charCodeAt(at);
    mask |= 1 << (code >= 97 && code <= 122 ? code - 97 : 26 + (code % 6));
  }
  return mask;
}

function pack(items: string[]): Packed {
  const starts = new Int32Array(items.length + 1);
  for (const [index, item] of items.entries()) starts[index + 1] = (starts[index] as number) + item.length;
  return { text: items.join(''), starts };
}

export const nameStartOf = (file: string): number => file.lastIndexOf('/', file.length - 2) + 1;

export function indexPaths(files: string[]): PathIndex {
  const folders = new Set<string>();
  for (const file of files) {
    let folder = file.slice(0, nameStartOf(file));
    for (; folder.length > 1 && !folders.has(folder); folder = folder.slice(0, nameStartOf(folder)))
      folders.add(folder);
  }
  const paths = [...folders, ...files].sort((a, b) => a.length - b.length);
  const names = paths.map(foldPath);
  const folded = pack(names);
  return {
    paths: pack(paths),
    folded,
    nameStarts: Int32Array.from(names, (name, index) => (folded.starts[index] as number) + nameStartOf(name)),
    masks: Int32Array.from(names, (name) => maskOf(name)),
    nameMasks: Int32Array.from(names, (name) => maskOf(name, nameStartOf(name))),
  };
}
