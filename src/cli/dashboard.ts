import tty from 'node:tty';
import type { LaunchFlags, OnElsewhere } from '../agent/launch';
import type { Environment } from '../base/environment';
import { UserError } from '../base/errors';
import { loadSettings } from '../base/settings/settings';
import { loadTheme } from '../base/settings/theme';
import { inert } from '../base/text/inert';
import { keepDraft } from '../store/home/drafts';
import { locateSession, type SessionRef } from '../store/home/layout';
import { Dashboard } from '../ui/dashboard';
import type { WorkOptions } from '../ui/panes/prompt/agents';
import { cachedListing, newestListing } from '../ui/panes/sessions/first-listing';
import type { Listing } from '../ui/panes/sessions/listing';
import { reportFailure } from './failure';

export interface DashboardFlags extends LaunchFlags, WorkOptions {
  theme?: string;
}

const NOT_LOADED: Listing = {
  start: 0,
  rows: [],
  total: 0,
  sessionCount: 0,
  storeCount: 0,
  emptyCount: 0,
  remaining: 1,
};
const MAX_FIRST_ROWS = 12;

export function assertTerminal(): void {
  if (!tty.isatty(0) || !tty.isatty(1)) {
    throw new UserError(
      'The dashboard needs a terminal. Without one, use the subcommands (ctxdeck --help), or -p to run a prompt.',
    );
  }
}

async function firstSession(
  environment: Environment,
  flags: DashboardFlags,
  onElsewhere: OnElsewhere,
): Promise<SessionRef | undefined> {
  const { resume, name } = flags;
  if (flags.continue !== undefined || name !== undefined)
    return (await import('../agent/launch')).sessionToOpen(environment, flags, onElsewhere);
  if (typeof resume !== 'string') return undefined;
  return (
    locateSession(environment.home, resume) ??
    (await import('../store/catalog/resolve')).resolveSession(environment, resume)
  );
}

/** `pane` is where the keys go if the flags name a session. */
export async function openDashboard(
  environment: Environment,
  flags: DashboardFlags,
  pane = 'prompt',
): Promise<Dashboard> {
  const settings = await loadSettings(environment);
  const themeName = flags.theme ?? settings.theme;
  const theme = await loadTheme(environment, themeName);
  assertTerminal();
  const taken = flags.name && (await (await import('../store/catalog/resolve')).takenNotice(environment, flags.name));
  let caution: string | undefined;
  const first = await firstSession(environment, flags, ({ name, cwd }) => {
    caution = `This folder has no session. "${name}" is the latest of all, and works in ${cwd || 'an unknown folder'}`;
  });
  // The cached rows are in the order of relevance, and a bare --resume starts on the latest session.
  const sort = flags.resume === true ? 'last-used' : 'relevance';
  const cached = sort === 'relevance' ? cachedListing(environment) : undefined;
  const listing = cached ?? (first ? NOT_LOADED : await newestListing(environment, MAX_FIRST_ROWS, sort));
  const work = { engine: flags.engine, model: flags.model, allowAll: flags.allowAll };
  const dashboard = new Dashboard({ environment, settings, listing, first, work }, { name: themeName, theme });
  const { picker, focus, prompting, status } = dashboard.parts;
  if (taken) status.say(taken, 'warning');
  picker.filter = { ...picker.filter, sort };
  if (first) {
    focus.moveTo(pane);
    prompting.draft.caution = caution;
  }
  process.on('uncaughtException', (error) => {
    dashboard.leave();
    reportFailure(error);
    process.exit();
  });
  process.on('exit', () => {
    for (const { id, text } of prompting.unsent) {
      if (dashboard.hasLostTerminal) keepDraft(environment.home, id, text);
      else process.stderr.write(`This prompt was not sent:\n${inert(text)}\n\n`);
    }
  });
  try {
    dashboard.start();
  } catch (error) {
    dashboard.leave();
    throw error;
  }
  return dashboard;
}
