import { atBestEffort, UserError } from '../../../base/errors';
import { fieldsOf, textOf } from '../../../base/fields';
import { knownKeys, MASK, maskAll } from '../../../base/text/mask';
import type { ToolCall } from '../../../events/entry';
import { readStart, textOfFile } from '../../references/content';
import { isPlan, resolveGiven } from '../../tools/access';
import { SHELL_TOOL } from '../../tools/shell';
import type { ToolContext } from '../../tools/tool';

const SEARCHED_BYTES = 16e6;
const PATH_IN_COMMAND = /"[^"\n]+"|'[^'\n]+'|[^\s"'`<>|&;()=,]+/g;
const REFUSAL = `Nothing was done. ${MASK} stands for a key that is hidden from you, and must not be written in its place. Edit around the key, read it from a file or a variable, or ask the user to fill it in.`;

const countMasks = (text: string) => text.split(MASK).length - 1;
const contentsOf = (file: string) => atBestEffort(() => textOfFile(readStart(file, SEARCHED_BYTES).bytes)) ?? '';
const holdsKey = (text: string) => knownKeys().some((key) => text.includes(key));

/** The model sees a mask in place of each key. This keeps it from writing that mask back as if it were the key. */
export class MaskGuard {
  #hasHiddenKey = false;
  #userTypedMask = false;

  /** Masks what the model is about to see. */
  hide<T>(value: T): T {
    const masked = maskAll(value);
    this.#hasHiddenKey ||= masked !== value;
    return masked;
  }

  /** A user who types the mask may want that very word in a file. */
  notePrompt(text: string): void {
    this.#userTypedMask ||= text.includes(MASK);
  }

  /** Throws for a call that would write a mask into a file that holds a key, or where the model means the key by it. */
  check({ name, args }: Pick<ToolCall, 'name' | 'args'>, place: ToolContext): void {
    if (!['create', 'edit', SHELL_TOOL].includes(name)) return;
    const { path, command, file_text, old_str, new_str } = fieldsOf(args);
    const [old, written] = [textOf(old_str), [command, file_text, new_str].map(textOf).join('')];
    if (!old.includes(MASK) && !written.includes(MASK)) return;
    const isCommand = name === SHELL_TOOL;
    const named = isCommand ? (written.match(PATH_IN_COMMAND) ?? []) : [textOf(path)];
    const files = [...new Set(named)].map((word) => resolveGiven(word.replace(/^(["'])(.*)\1$/, '$2'), place));
    if (!isCommand && files.every((file) => isPlan(file, place))) return;
    const texts = files.map(contentsOf);
    const keepsOwnWord = countMasks(written) <= countMasks(old) && texts.some((text) => text.includes(old));
    if (keepsOwnWord) return;
    if (texts.some(holdsKey) || (this.#hasHiddenKey && !this.#userTypedMask)) throw new UserError(REFUSAL);
  }
}
