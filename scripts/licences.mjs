import fs from 'node:fs';
import path from 'node:path';

const SCHEMA_NOTICE =
  "@github/copilot-sdk (MIT)\n\nBy GitHub. The table of event fields that doctor checks is derived from this package's event schema.";

/** The licence of each package that has a file among the bundle's inputs. */
export function licenceNotices(root, inputs) {
  const folders = new Set(inputs.flatMap((input) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(input) ?? []));
  const notices = [...folders].map((folder) => {
    const dir = path.resolve(root, folder);
    const { name, version, license, licenses, author } = JSON.parse(
      fs.readFileSync(path.join(dir, 'package.json'), 'utf8'),
    );
    const files = fs.readdirSync(dir).filter((file) => /^(?:licen[cs]e|notice|copying)/i.test(file));
    const texts = files.map((file) => fs.readFileSync(path.join(dir, file), 'utf8').trim());
    const credit = author ? `By ${author.name ?? author}.` : '';
    return [
      `${name} ${version} (${license ?? licenses?.[0]?.type ?? 'see its source'})`,
      ...(texts.length > 0 ? texts : [credit]),
    ].join('\n\n');
  });
  notices.push(SCHEMA_NOTICE);
  return `${notices.sort().join(`\n\n${'-'.repeat(80)}\n\n`)}\n`;
}
