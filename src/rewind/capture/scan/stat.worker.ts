import { serve } from '../../../base/threads';
import { statFromTheEnd } from './shared-stats';

const service = { statFromTheEnd };

export type StatService = typeof service;

serve(service);
