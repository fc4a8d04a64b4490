import { serve } from '../../base/threads';
import { copySession } from '../../store/home/copy';
import type { SessionRef } from '../../store/home/layout';
import { assertAsPlanned, planTrim, type TrimPlan, trimNow } from './plan';

const service = {
  planTrim,
  trimNow,
  /** The session as it was at the preview. */
  fork(ref: SessionRef, basis: TrimPlan['basis']): SessionRef {
    assertAsPlanned(ref, basis);
    return copySession(ref, { upTo: basis.size });
  },
};

export type TrimService = typeof service;

serve(service);
