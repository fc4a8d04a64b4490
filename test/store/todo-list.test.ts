import { expect, test } from 'vitest';
import { checklistOf } from '../../src/store/todo-list';

test.each(['\n', '\r\n'])('a plan’s checklist is read with line ends %j', (end) => {
  const plan = [
    '# Plan',
    '- [x] Read',
    '  * [X] 嵌套 ',
    '```',
    '- [ ] an example',
    '```',
    '2. [ ] Write',
    '- [link](x)',
    '- [ ] ',
  ];
  expect(checklistOf(plan.join(end)).map(({ title, status }) => `${status} ${title}`)).toEqual([
    'done Read',
    'done 嵌套',
    'pending Write',
  ]);
});
