export async function mcp(): Promise<void> {
  throw new Error('Not built.');
}
