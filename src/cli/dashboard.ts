import type { Environment } from '../runtime/environment';

export async function openDashboard(_environment: Environment, _flags: object): Promise<void> {}
