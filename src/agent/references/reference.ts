import { formatTokens, plural } from '../../base/text/format';

/** Plain data, so that it can be handed to a worker. */
export interface ReferenceOptions {
  cwd: string;
  /** The folders added with `/add-dir`. */
  folders?: readonly string[];
  /** True, or the paths from an earlier result's `outside` that the user has agreed to. */
  allowOutside?: boolean | readonly string[];
  /** The paths from an earlier result's `secrets` that the user has agreed to. */
  allowSecrets?: readonly string[];
  /** The most tokens that the references may take together. */
  budget?: number;
  /** `contents` puts the files' text in the prompt. `paths` attaches paths, which the model reads on demand. */
  delivery?: 'contents' | 'paths';
  /** What `@-` stands for. */
  piped?: string;
  /** Some models count more tokens for the same text. */
  model?: string;
}

const REASONS_LEFT_OUT = ['ignored', 'binary', 'secret', 'outside', 'unreadable'] as const;
export type ReasonLeftOut = (typeof REASONS_LEFT_OUT)[number];
export type LeftOut = Partial<Record<ReasonLeftOut, number>>;

export interface Reference {
  kind: 'file' | 'folder' | 'glob' | 'url' | 'image' | 'piped';
  /** As typed, without the `@` and quotes. */
  label: string;
  /** Its place in the prompt. */
  start: number;
  end: number;
  /** An estimate. Undefined for what has not been read: a URL before sending, or a path outside. */
  tokens?: number;
  /** A file that an earlier reference holds is sent, and counted, only there. */
  files: number;
  leftOut: LeftOut;
  isOutside: boolean;
  /** Only its path is sent. */
  isOnDemand: boolean;
  /** It is sent, but the user should know this. */
  warning?: string;
  /** Why it cannot be sent. */
  fault?: string;
}

/** What the references of a prompt come to. */
export interface Price {
  references: Reference[];
  /** What they add to the prompt. */
  tokens: number;
  /** Real paths outside the session's folders, to ask about. Nothing has been read from them. */
  outside: string[];
  /** Paths that may hold secrets, to ask about. */
  secrets: string[];
  /** Mentions that look like paths but name nothing, and so stay text. */
  unmatched: string[];
  /** Why the prompt cannot be sent as it is. */
  refusal?: string;
}

export const NO_REFERENCES: Price = { references: [], tokens: 0, outside: [], secrets: [], unmatched: [] };

export const describeLeftOut = (leftOut: LeftOut): string =>
  REASONS_LEFT_OUT.flatMap((reason) => (leftOut[reason] ? `${leftOut[reason]} ${reason}` : [])).join(', ');

/** One line, such as `@src/ ~3.1k tokens, 12 files, left out: 2 binary`. The text is raw. */
export function describeReference(reference: Reference): string {
  const { kind, label, tokens, files, leftOut, isOutside, isOnDemand, warning, fault } = reference;
  if (fault) return `@${label} ${fault}`;
  const unread = isOutside ? 'is outside the session’s folders' : 'is fetched on sending';
  if (tokens === undefined) return `@${label} ${unread}`;
  const parts = [
    `~${formatTokens(tokens)} tokens`,
    (kind === 'folder' || kind === 'glob') && plural(files, 'file'),
    isOnDemand && 'read on demand',
    warning,
    describeLeftOut(leftOut) && `left out: ${describeLeftOut(leftOut)}`,
  ];
  return `@${label} ${parts.filter(Boolean).join(', ')}`;
}
