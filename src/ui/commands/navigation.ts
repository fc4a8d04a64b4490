import type { Focus } from '../focus';
import type { Viewer } from '../session/viewer';
import { FAR } from '../text/scroll';
import type { Command } from './command';

interface Needs {
  focus: Focus;
  viewer: Viewer;
}

export function navigationCommands({ focus, viewer }: Needs): Command[] {
  const page = () => Math.max(2, focus.focused.pageRows?.() ?? 0);
  const cycle = (direction: 1 | -1) => () => viewer.session && focus.cycle(direction);
  const move = (keys: string[], description: string, steps: () => number): Command => ({
    scope: 'panes',
    keys,
    description,
    run: () => focus.focused.move?.(steps()),
  });
  return [
    move(['up', 'k'], 'Move up', () => -1),
    move(['down', 'j'], 'Move down', () => 1),
    move(['pageup', 'ctrl+u'], 'A page up', () => -page()),
    move(['pagedown', 'ctrl+d'], 'A page down', page),
    move(['home', 'g'], 'To the start', () => -FAR),
    move(['end', 'G'], 'To the end. The conversation then follows what is added', () => FAR),
    { scope: 'panes', keys: ['tab', 'right', 'l'], label: 'pane', description: 'Next pane', run: cycle(1) },
    { scope: 'panes', keys: ['shift+tab', 'left', 'h'], description: 'Previous pane', run: cycle(-1) },
    {
      scope: 'panes',
      keys: ['z'],
      label: () => (focus.isZoomed ? 'unzoom' : 'zoom'),
      description: 'Zoom the pane, or back',
      run: () => focus.moveTo(focus.pane, !focus.isZoomed),
    },
  ];
}
