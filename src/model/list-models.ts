import { fieldsOf, listOf, textOf } from '../base/fields';
import type { Provider } from './provider';
import { fetchFor } from './request';

const WAIT_MS = 5000;

/** The names that the provider lists. None if it does not say. */
export async function listModels(provider: Provider, signal: AbortSignal): Promise<string[]> {
  // Azure lists every model that it sells, and not the user's deployments.
  if (provider.type === 'azure') return [];
  try {
    const headers = provider.type === 'anthropic' ? { 'anthropic-version': '2023-06-01' } : undefined;
    const options = { method: 'GET', headers, signal: AbortSignal.any([signal, AbortSignal.timeout(WAIT_MS)]) };
    const response = await fetchFor(provider, 'models')('', options);
    return listOf(fieldsOf(await response.json()).data).flatMap((model) => textOf(fieldsOf(model).id) || []);
  } catch {
    return [];
  }
}
