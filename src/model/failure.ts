import { UserError } from '../base/errors';
import { type Fields, fieldsOf, isFields, parseJson, textOf } from '../base/fields';
import { UNKNOWN_AUTHORITY } from '../base/network';
import { addressOf, type Provider } from './provider';
import { redact } from './secrets';

export type FailureKind =
  | 'contextTooLong'
  | 'rateLimit'
  | 'quota'
  | 'auth'
  | 'brokenStream'
  | 'unreachable'
  | 'server'
  | 'timeout'
  | 'endless'
  | 'cancelled'
  | 'other';

export class KeyCommandFailed extends UserError {}

/** ctxdeck itself stopped a request. The message completes the sentence of its kind. */
export class LimitReached extends Error {
  constructor(
    readonly kind: 'timeout' | 'endless',
    message: string,
  ) {
    super(message);
  }
}

export interface ModelFailure {
  kind: FailureKind;
  /** A sentence for the user, with the provider's own words and no secret. */
  message: string;
  status?: number;
  /** The same request may succeed later. */
  isRetryable: boolean;
  /** How long the provider asked to be left alone. */
  retryAfterMs?: number;
}

const LEADS: Record<FailureKind, string> = {
  contextTooLong: 'The context is too long for the model',
  rateLimit: 'The provider’s rate limit was reached',
  quota: 'The provider’s quota or credit is used up',
  auth: 'The provider did not accept the credentials',
  brokenStream: 'The model’s reply broke off',
  unreachable: 'The provider cannot be reached',
  server: 'The provider failed',
  timeout: 'The model did not answer in time',
  endless: 'The model’s reply did not end',
  cancelled: 'The request was cancelled',
  other: 'The model request failed',
};
const RETRYABLE: readonly FailureKind[] = ['rateLimit', 'brokenStream', 'unreachable', 'server', 'timeout'];
const LONGEST_DETAIL = 400;

const TOO_LONG =
  /context[_ ](?:length|window|size|limit)|(?:prompt|input) is too long|maximum (?:prompt|context)|max_prompt_tokens|(?:input|prompt) token count|too many (?:input |prompt )?tokens|request_too_large|reduce the length|model token limit|range of input length|prompt exceeds max|prompt ?超长/i;
const UNREACHABLE = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|E(?:HOST|NET)UNREACH|CONNECT_TIMEOUT|connect ETIMEDOUT/;
/** Causes of that which no wait will mend. */
const MISCONFIGURED = /CERT|UNABLE_TO_VERIFY|ERR_SSL_|bad port/;
const TRUST_ADVICE = '. To trust its authority, set SSL_CERT_FILE to that authority’s certificate.';
const BROKEN =
  /ECONNRESET|EPIPE|ETIMEDOUT|UND_ERR_SOCKET|terminated|other side closed|AI_(?:JSONParse|TypeValidation|InvalidResponseData|EmptyResponseBody|NoOutputGenerated)Error|without a finish reason|Invalid JSON response/;

/** The SDK wraps errors in several ways, and an error inside a stream is the provider's own object. */
function causesOf(error: unknown, depth = 0): Fields[] {
  if (typeof error === 'string') return [{ message: error }];
  if (!isFields(error) || depth > 8) return [];
  if (error.lastError) return causesOf(error.lastError, depth + 1);
  return [error, ...causesOf(error.cause ?? error.error ?? parseJson(textOf(error.responseBody)), depth + 1)];
}

function kindOf(words: string, status = 0): FailureKind {
  if (/\bTimeoutError/.test(words)) return 'timeout';
  if (/\bAbortError/.test(words)) return 'cancelled';
  if (
    status === 402 ||
    /insufficient_quota|exceeded_current_quota|credit balance|insufficient balance|余额不足/i.test(words)
  )
    return 'quota';
  if (status === 429 || /rate_limit/i.test(words)) return 'rateLimit';
  if (status === 401 || status === 403 || /authentication_error|invalid_api_key/.test(words)) return 'auth';
  if (status === 413 || TOO_LONG.test(words)) return 'contextTooLong';
  if (status >= 500 || status === 408 || /overloaded|server_error|\bapi_error/i.test(words)) return 'server';
  if (status >= 300) return 'other';
  if (UNREACHABLE.test(words) || MISCONFIGURED.test(words)) return 'unreachable';
  return BROKEN.test(words) ? 'brokenStream' : 'other';
}

function retryAfterOf(headers: Fields): number | undefined {
  const after = textOf(headers['retry-after']);
  const waits = [
    Number.parseFloat(textOf(headers['retry-after-ms'])),
    after ? Number(after) * 1000 : Number.NaN,
    Math.max(0, Date.parse(after) - Date.now()),
  ];
  return waits.find((ms) => ms >= 0);
}

/** What went wrong with a model request, from whatever the AI SDK threw or put in its stream. */
export function classifyFailure(error: unknown, provider?: Provider): ModelFailure {
  const causes = causesOf(error);
  const response = causes.find((cause) => typeof cause.statusCode === 'number');
  const code = response?.statusCode as number | undefined;
  const status = code && code >= 300 ? code : undefined;
  const words = causes.flatMap(({ name, code, type, message }) => [name, code, type, message].map(textOf)).join(' ');
  const limit = causes.find((cause) => cause instanceof LimitReached) as LimitReached | undefined;
  const kind =
    limit?.kind ?? (causes.some((cause) => cause instanceof KeyCommandFailed) ? 'auth' : kindOf(words, status));
  // The message of a failed validation is a dump of the schema's complaints.
  const misfit = causes.find(({ name }) => name === 'AI_TypeValidationError');
  const said = misfit
    ? `this piece does not fit the API: ${JSON.stringify(misfit.value)}`
    : (causes.map((cause) => textOf(cause.message)).findLast(Boolean) ?? '');
  const detail = redact(said, provider).replace(/\s+/g, ' ').trim().slice(0, LONGEST_DETAIL);
  const where = kind === 'unreachable' && provider ? ` at ${addressOf(provider)}` : '';
  const advice = UNKNOWN_AUTHORITY.test(words) ? TRUST_ADVICE : '';
  return {
    kind,
    message: `${LEADS[kind]}${where}${status ? ` (HTTP ${status})` : ''}${detail ? `: ${detail}` : '.'}${advice}`,
    status,
    isRetryable: RETRYABLE.includes(kind) && !(kind === 'unreachable' && MISCONFIGURED.test(words)),
    retryAfterMs: retryAfterOf(fieldsOf(response?.responseHeaders)),
  };
}
