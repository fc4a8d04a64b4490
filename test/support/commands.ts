import { wire } from '../../src/ui/wiring';

/** The dashboard's commands and panes, with no screen. */
export const { commands, panes } = wire({ listing: { rows: [] } }, { requestPaint() {} });
