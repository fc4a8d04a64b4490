import { serve } from '../base/threads';
import { adoptProcess } from '../store/home/hold';
import { takeBack } from '../store/journal/restore';
import { apply } from './apply';
import { preview } from './preview';

const service = {
  preview,
  apply,
  takeBack,
  /** Which processes count as ours is known only to the main thread. */
  adopt: (pids: number[]) => void pids.map(adoptProcess),
};

export type RewindService = typeof service;

serve(service);
