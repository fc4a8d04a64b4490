const SECTION =
  /<(overview|history|work_done|technical_details|important_files|next_steps|[a-z]+(?:_[a-z]+)+)>([\s\S]*?)(?:<\/\1>|$)/g;

const headingOf = (tag: string) => tag.charAt(0).toUpperCase() + tag.slice(1).replaceAll('_', ' ');

export const titleOf = (summary: string): string =>
  /<checkpoint_title>([^<]*)<\/checkpoint_title>/.exec(summary)?.[1]?.trim() ?? '';

/** A compaction summary as Markdown, with a heading for each tag. */
export const summaryMarkdown = (summary: string): string =>
  summary
    .replace(SECTION, (_whole, tag: string, body: string) =>
      tag === 'checkpoint_title' ? '' : `\n\n## ${headingOf(tag)}\n\n${body.trim()}\n\n`,
    )
    .replace(/\n{3,}/g, '\n\n')
    .trim();

const SUMMARY_TAG =
  /<\/?(?:overview|history|work_done|technical_details|important_files|next_steps|checkpoint_title)>/g;

export const withoutSummaryTags = (summary: string): string => summary.replace(SUMMARY_TAG, '\n');
