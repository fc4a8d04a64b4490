import fs from 'node:fs';
import { fieldsOf, listOf, textOf } from '../base/fields';
import { inheritedBy } from '../store/home/inherited';
import type { SessionRef } from '../store/home/layout';
import type { FindingSink } from './findings';
import { bytesOf, dataOf, type Line, rewriteData } from './line';

/** Copilot's own fork goes on naming its source's folder, and silently sends no image once that is gone. */
export function repointAttachments(lines: Line[], ref: SessionRef, notes: FindingSink): void {
  const inherited = inheritedBy(ref);
  const repointed = (attachment: unknown) => {
    const file = textOf(fieldsOf(attachment).path);
    const own = inherited(file);
    return own !== file && !fs.existsSync(file) && fs.existsSync(own)
      ? { ...fieldsOf(attachment), path: own }
      : attachment;
  };
  for (const line of lines) {
    if (line.type !== 'user.message' || line.isUnread || !bytesOf(line).includes('session-state')) continue;
    const before = listOf(dataOf(line).attachments);
    const attachments = before.map(repointed);
    if (attachments.every((attachment, at) => attachment === before[at])) continue;
    rewriteData(line, { attachments });
    notes.faults.push({
      at: line,
      kind: 'lost-attachment',
      cause: 'An attachment lay in the session that this one was forked from, and is gone from there.',
      remedy: "Name this session's own copy.",
    });
  }
}
