export async function trim(): Promise<void> {
  throw new Error('Not built.');
}
