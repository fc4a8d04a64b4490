import { expect, test } from 'vitest';
import { todoListOf } from '../../src/store/home/notes';

test.each(['\n', '\r\n'])('a plan’s checklist joins the todos, with line ends %j', (end) => {
  const plan = [
    '# Plan',
    '- [x] Read',
    '  * [X] 嵌套 ',
    '```',
    '- [ ] an example',
    '```',
    '2. [ ] Write',
    '3. [ ] Ship',
    '- [link](x)',
    '- [ ] ',
  ];
  const todos = [{ title: 'Write', description: '', status: 'blocked' }];
  expect(todoListOf({ todos, plan: plan.join(end) }).map(({ title, status }) => `${status} ${title}`)).toEqual([
    'blocked Write',
    'done Read',
    'done 嵌套',
    'pending Ship',
  ]);
});
