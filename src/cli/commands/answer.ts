export async function answer(): Promise<void> {
  throw new Error('Not built.');
}
export async function stop(): Promise<void> {
  throw new Error('Not built.');
}
