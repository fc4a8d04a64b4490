import path from 'node:path';
import { pathToFileURL } from 'node:url';
import type { ContentBlock } from '@agentclientprotocol/sdk';
import type { PreparedPrompt, PromptAttachment } from '../../engine';

const ZERO_WIDTH_SPACE = '\u200b';

/** Copilot does not decode a file's URI: with `%20` in it, it attaches an empty temporary file. Nor does it take a folder. */
const blockOf = ({ type, path: file }: PromptAttachment): ContentBlock =>
  type === 'file'
    ? { type: 'resource', resource: { uri: `file://${file}`, text: '' } }
    : { type: 'resource_link', uri: pathToFileURL(file).href, name: path.basename(file) };

export const promptBlocks = ({ sent, attachments, images }: PreparedPrompt): ContentBlock[] => [
  // Copilot would trim the space that marks such a text as a prompt, and run it as a command.
  { type: 'text', text: sent.replace(/^\s+(?=\/)/, ZERO_WIDTH_SPACE) },
  ...attachments.filter((attachment) => !images.some((image) => image.path === attachment.path)).map(blockOf),
  ...images.map(({ mimeType, base64 }): ContentBlock => ({ type: 'image', mimeType, data: base64 })),
];
