import { expect, onTestFinished, test } from 'vitest';
import { Searcher } from '../../src/search/searcher';
import { append, turn } from '../support/events';
import { sandbox } from '../support/sandbox';

function started() {
  const box = sandbox();
  const ref = box.addSession([...turn('apple'), ...turn('apricot')]);
  const searcher = new Searcher(box.environment);
  onTestFinished(() => searcher.stop());
  const seen = [];
  const search = (typed, options = {}) =>
    searcher.search(typed, { ...options, onHits: (hits) => seen.push(...hits.map(({ turn }) => `${typed}:${turn}`)) });
  return { box, ref, search, seen };
}

test('each keystroke supersedes the search before, whose hits never arrive', async () => {
  const { search, seen } = started();
  const outcomes = await Promise.all(['a', 'ap', 'apr'].map((typed) => search(typed)));
  expect([outcomes, seen]).toEqual([[undefined, undefined, { count: 1, isComplete: true, unreadable: [] }], ['apr:2']]);
});

test('an aborted search and a bad filter leave the searcher working, and it sees what was written since', async () => {
  const { ref, search, seen } = started();
  const controller = new AbortController();
  const aborted = search('ap', { signal: controller.signal });
  controller.abort();
  expect(await aborted).toBeUndefined();
  await expect(search('age:soon')).rejects.toThrow('not an age');
  await search('apple');
  append(ref, turn('apple'));
  expect(await search('apple', { limit: 1 })).toMatchObject({ count: 1, isComplete: false });
  expect(seen).toEqual(['apple:1', 'apple:3']);
});
