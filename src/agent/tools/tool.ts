import { z } from 'zod';
import type { Environment } from '../../base/environment';
import { UserError } from '../../base/errors';
import type { Fields } from '../../base/fields';
import type { SessionRef } from '../../store/home/layout';
import type { Question } from '../engine';

/** Where a turn works. Plain data. */
export interface ToolContext {
  environment: Environment;
  ref: SessionRef;
  cwd: string;
  addedFolders: string[];
  isPlanMode: boolean;
  /** The most bytes of one result that go to the model. */
  outputBytes: number;
}

export interface Permission {
  question: Question;
  /** An answer for the whole session covers each later call with the same scope. */
  scope: string;
  /** The `permissionRequest` for the log. */
  request: Fields;
}

export interface ToolResult {
  ok: boolean;
  text: string;
  /** For display only. */
  detail?: string;
  exitCode?: number;
  isRefused?: true;
  edited?: { path: string; kind: 'create' | 'edit' };
}

/** What a call will do, known before anything is done. */
export interface CallPlan {
  permission?: Permission;
  /** The user's answer to this is its result. */
  question?: Question;
  /** The one file that it writes. */
  file?: string;
  isCommand?: boolean;
}

export interface RunOptions {
  signal: AbortSignal;
  /** Told the process group of a command when it starts, and undefined when it is gone. */
  onProcess(pid: number | undefined): void;
  /** Told the end of a command's output, now and then. */
  onOutput(tail: string): void;
}

export interface PreparedCall extends CallPlan {
  run(options: RunOptions): ToolResult | Promise<ToolResult>;
}

export interface Tool {
  description: string;
  parameters: Fields;
  /** Changes nothing. A `UserError` from this or from `run` becomes a failed result, which the model reads. */
  prepare(args: unknown, place: ToolContext): PreparedCall;
}

/** Models that fill in every argument send `null` for those that they do not mean. */
const withoutNulls = (args: unknown) =>
  typeof args === 'object' && args ? Object.fromEntries(Object.entries(args).filter(([, arg]) => arg !== null)) : args;

export function defineTool<Shape extends z.ZodRawShape>(
  description: string,
  shape: Shape,
  prepare: (args: z.infer<z.ZodObject<Shape>>, place: ToolContext) => PreparedCall,
): Tool {
  const schema = z.object(shape);
  const { $schema: _, ...parameters } = z.toJSONSchema(schema, { io: 'input' });
  return {
    description,
    parameters,
    prepare(args, place) {
      const parsed = schema.safeParse(withoutNulls(args));
      if (!parsed.success) throw new UserError(`The arguments are not valid:\n${z.prettifyError(parsed.error)}`);
      return prepare(parsed.data, place);
    },
  };
}
