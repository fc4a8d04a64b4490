import type { Invocation } from '../subcommand';

export async function runPrompt(_invocation: Invocation): Promise<void> {}
