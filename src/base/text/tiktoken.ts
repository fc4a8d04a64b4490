import { get_encoding } from 'tiktoken';

/** A module of its own, so that importing it is what pays for loading the tokenizer. */
export const encoding = get_encoding('o200k_base');
