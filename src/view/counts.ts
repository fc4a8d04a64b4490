import { piece, type Row } from './row';

export const lineCounts = (added: number, removed: number): Row => [
  ...(added ? [piece(`+${added}`, 'added')] : []),
  ...(removed ? [piece(`${added ? ' ' : ''}−${removed}`, 'removed')] : []),
];
