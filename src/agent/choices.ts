import path from 'node:path';
import { UserError } from '../base/errors';
import { listOf, optionalText, textOf } from '../base/fields';
import { readVersioned, writeVersioned } from '../base/files';
import { CHOICES, type SessionRef } from '../store/home/layout';
import type { EngineName } from './engine';

const VERSION = 1;

/** What the log has no event for. */
export interface Choices {
  /** The engine of the first turn, where ctxdeck started the session. */
  firstEngine?: EngineName;
  lastEngine?: EngineName;
  /** Chosen with `/model`. */
  model?: string;
  addedFolders: string[];
  isPlanMode: boolean;
}

const fileOf = (ref: SessionRef) => path.join(ref.dir, CHOICES);

const engineOf = (value: unknown) => (value === 'builtin' || value === 'copilot' ? value : undefined);

export function readChoices(ref: SessionRef): Choices {
  const saved = readVersioned<Record<string, unknown>>(fileOf(ref), VERSION) ?? {};
  return {
    firstEngine: engineOf(saved.firstEngine),
    lastEngine: engineOf(saved.lastEngine),
    model: optionalText(saved.model),
    addedFolders: listOf(saved.addedFolders).map(textOf).filter(path.isAbsolute),
    isPlanMode: saved.isPlanMode === true,
  };
}

/** Call it inside `changeSession`. */
export function saveChoices(ref: SessionRef, changes: Partial<Choices>): void {
  const before = readChoices(ref);
  const after = { ...before, ...changes };
  if (JSON.stringify(after) !== JSON.stringify(before)) writeVersioned(fileOf(ref), VERSION, after);
}

/** A model's name as the user typed it. Undefined if it is empty. */
export function modelNamed(typed: string): string | undefined {
  const model = typed.trim() || undefined;
  if (model && !/^[!-~]{1,200}$/.test(model)) throw new UserError('A model’s name is one word of ASCII.');
  return model;
}
