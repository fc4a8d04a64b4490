import type { Runner } from '../../../agent/runner';
import { howToConnect, howToPermit, mayBeCopilot } from '../../../live/installed';
import { describeMissing, type Link } from '../../../live/link';
import type { Links } from '../../../live/links';
import type { LiveEvent } from '../../../live/protocol';
import { isOtherProcess } from '../../../store/home/hold';
import type { ContextUse } from '../../../store/index/gauge';
import type { OpenSession } from '../../session/open-session';
import type { Shell } from '../../shell';

/** Copilot counts its whole context for each request, so it is not asked more often than this. */
const RECOUNT_MS = 500;

/** What the dashboard adds for the shown session while another program has it open. */
export class LiveWatch {
  /** What the user should know before typing a prompt. */
  remark?: string;
  #remarkFor?: string;
  #shown?: { session: OpenSession; link: Link };
  #figures?: ContextUse;
  #isStale = false;
  #isCounting = false;

  constructor(
    private readonly links: Links,
    private readonly shell: Shell,
  ) {}

  /** Before each frame. */
  sync(session: OpenSession | undefined, runner: Runner | undefined): void {
    const link = session && this.links.of(session.ref.id);
    const shown = session && link?.state ? { session, link } : undefined;
    if (shown?.session !== this.#shown?.session) this.#follow(shown);
    if (session && this.#figures) session.index.use = this.#figures;
    const holder = session?.summary?.holders.find(isOtherProcess);
    const isWaiting = session?.summary?.activity === 'waiting' && !runner?.state.question;
    const key = [session?.ref.id, holder, !shown, isWaiting, link?.missing, link?.can('permit')].join();
    if (key !== this.#remarkFor) this.remark = link && remarkOn(link, holder, isWaiting);
    this.#remarkFor = key;
  }

  /** Has the remark worked out again, as after `/connect`. */
  forgetRemark(): void {
    this.#remarkFor = undefined;
  }

  #follow(shown: { session: OpenSession; link: Link } | undefined): void {
    this.#shown?.link.off('event', this.#onEvent);
    // The log's own figures come back.
    if (this.#figures) this.#shown?.session.index.update();
    this.#figures = undefined;
    this.#shown = shown;
    shown?.link.on('event', this.#onEvent);
    void this.#count();
  }

  readonly #onEvent = ({ kind }: LiveEvent): void => {
    if (kind === 'contextChanged') void this.#count();
  };

  async #count(): Promise<void> {
    const shown = this.#shown;
    this.#isStale = this.#isCounting;
    if (!shown || this.#isCounting) return;
    this.#isCounting = true;
    const figures = await shown.link.context();
    if (shown === this.#shown) this.#figures = figures;
    this.shell.requestPaint();
    setTimeout(() => {
      this.#isCounting = false;
      if (this.#isStale) void this.#count();
    }, RECOUNT_MS).unref();
  }
}

function remarkOn(link: Link, holder: number | undefined, isWaiting: boolean): string | undefined {
  if (link.can('send')) {
    if (isWaiting && !link.can('permit')) return `Copilot waits in its terminal. ${howToPermit(link, '/')}`;
    return link.missing.length > 0 ? describeMissing(link.missing) : undefined;
  }
  if (holder === undefined) return undefined;
  return mayBeCopilot(holder)
    ? `Copilot has this session open and is not connected, so a prompt goes to a fork. ${howToConnect(link, '/')}`
    : `Process ${holder} has this session open, so a prompt goes to a fork.`;
}
