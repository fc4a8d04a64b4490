import { serve } from '../base/threads';
import { diagnoseNow, repairNow } from './examine';

const service = { diagnoseNow, repairNow };
export type DoctorService = typeof service;

serve(service);
