import { serve } from '../base/threads';
import { selectSessions } from './prune-plan';

const service = { selectSessions };
export type PruneService = typeof service;

serve(service);
