export async function connect(): Promise<void> {
  throw new Error('Not built.');
}
export async function disconnect(): Promise<void> {
  throw new Error('Not built.');
}
