import type { IndexItems, ListName, MessageText, Sinks } from './fold';
import type { Section } from './index-file';
import { messageIn, messageLine, readSection } from './index-file';

export const LISTS: readonly ListName[] = [
  'messages',
  'turns',
  'starts',
  'changes',
  'calls',
  'compactions',
  'flaws',
  'readings',
  'levels',
];
/** Unsaved items are packed into bytes this many at a time, which takes a fraction of their memory. */
const PACKED_ITEMS = 500;
const PARSED_BYTES = 50_000;

/** One list of an index: the part in the file, and the items since. */
class List<Item> {
  section: Section = [0, 0, 0];
  /** All of them, once someone has asked. */
  items?: Item[];
  #packed: Buffer[] = [];
  #texts: string[] = [];

  constructor(private readonly isText: boolean) {}

  readonly add = (item: Item): void => {
    const text = this.isText ? messageLine(item as MessageText) : `${JSON.stringify(item)},\n`;
    // A slice of an entry's text would keep all of that alive.
    this.items?.push(...this.#parse(text));
    if (this.#texts.push(text) >= PACKED_ITEMS) this.#packed.push(Buffer.from(this.#texts.splice(0).join('')));
  };

  /** In bytes, but for its newest items. */
  get size(): number {
    return this.#packed.reduce((sum, { length }) => sum + length, this.section[1]);
  }

  /** Only a few are in memory at a time. */
  *itemsIn(parts: readonly Buffer[]): Generator<Item> {
    for (const part of parts)
      for (let at = 0, end = 0; at < part.length; at = end) {
        end = part.indexOf('\n', at + PARSED_BYTES) + 1 || part.length;
        yield* this.#parse(part.toString('utf8', at, end));
      }
  }

  #parse(text: string): Item[] {
    return this.isText
      ? (text.split('\n').slice(0, -1).map(messageIn) as Item[])
      : JSON.parse(`[${text.slice(0, -2)}]`);
  }

  /** Its bytes, in whole lines. Undefined if the file no longer has its part. */
  parts(file: string): Buffer[] | undefined {
    const saved = readSection(file, this.section);
    return saved && [saved, ...this.#packed, Buffer.from(this.#texts.join(''))];
  }

  savedAs(section: Section): void {
    [this.section, this.#packed, this.#texts] = [section, [], []];
  }
}

type Lists = { [Name in ListName]: List<IndexItems[Name]> };

export const emptyLists = () => Object.fromEntries(LISTS.map((name) => [name, new List(name === 'messages')])) as Lists;
export const sinksOf = (lists: Lists): Sinks => Object.fromEntries(LISTS.map((name) => [name, lists[name].add]));
