import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';

/** The bytes of a whole file as text: UTF-8, unless a byte-order mark says otherwise. */
export const decodeText = (bytes: Uint8Array): string => legacyHookDecode(bytes, 'utf-8');
