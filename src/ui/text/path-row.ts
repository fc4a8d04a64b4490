import { baseName, displayPath } from '../../events/paths';
import { piece, type Row, slice, spread, widthOf } from './row';

export function nameAndFolder(cwd: string, file: string): [name: string, folder: string] {
  const [shown, name] = [displayPath(cwd, file), baseName(file)];
  return [name, shown.slice(0, Math.max(0, shown.length - name.length - 1))];
}

/** A file's name, and then its folder. The folder gives way first, from its start, then `right`, and the name last. */
export function pathRow(cwd: string, file: string, right: Row, width: number): Row {
  const [name, folder] = nameAndFolder(cwd, file).map((text, at) => [piece(text, at > 0 ? 'muted' : undefined)]) as [
    Row,
    Row,
  ];
  const room = width - widthOf(name) - widthOf(right) - 3;
  if (room < -2) return name;
  const excess = widthOf(folder) - room;
  const shown =
    excess <= 0 ? folder : room < 4 ? [] : [piece('…', 'muted'), ...slice(folder, excess + 1, widthOf(folder))];
  return spread(widthOf(shown) > 0 ? [...name, piece('  '), ...shown] : name, right, width);
}
