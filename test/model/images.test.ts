import { expect, test } from 'vitest';
import { startProvider } from '../support/providers';
import { userOf, WIRES } from './support';

/** The start of a PNG, which is as far as anything here reads. */
function png(width: number, height: number, bytes = 33): Buffer {
  const image = Buffer.alloc(bytes);
  image.write('\x89PNG\r\n\x1a\n\0\0\0\rIHDR', 'latin1');
  image.writeUInt32BE(width, 16);
  image.writeUInt32BE(height, 20);
  return image;
}

const heightsIn = ({ body }) =>
  Array.from(JSON.stringify(body).matchAll(/iVBORw0KGgo[\w+/]{21}/g), ([head]) =>
    Buffer.from(head, 'base64').readUInt32BE(20),
  );

/** A model that refuses a request whose images' heights break the rule. */
const refusing = (isBroken: (heights: number[]) => boolean, message: string) =>
  startProvider((request) => (isBroken(heightsIn(request)) ? { status: 400, message } : 'Seen.'));
const tallerThan = (pixels: number) =>
  refusing(
    (heights) => heights.some((height) => height > pixels),
    `At least one of the image dimensions exceed max allowed size: ${pixels} pixels`,
  );

test.each([
  [png(10, 9000), 'big.png is 10×9000 pixels, and claude-opus-5.5 takes up to 8000 a side'],
  [png(10, 10, 4_500_000), 'big.png is 4.5 MB, and claude-opus-5.5 takes up to 3.9 MB'],
])('an image that Claude would refuse stops its own prompt only (%#)', async (image, cause) => {
  const model = await tallerThan(8000);
  const { box, ask } = userOf(model, WIRES.anthropic);
  box.write('big.png', image);
  expect((await ask('See @big.png')).error).toBe(`The prompt was not sent, because ${cause}.`);
  expect([(await ask('And now?')).reply, model.requests.length]).toEqual(['Seen.', 1]);
});

test('one that another model took is left out for Claude, and both are told', async () => {
  const { box, ask } = userOf(await startProvider());
  box.write('tall.png', png(10, 9000));
  box.write('small.png', png(10, 10));
  await ask('See @tall.png and @small.png');
  const model = await tallerThan(8000);
  box.useModel(model, WIRES.anthropic);
  expect(await ask('And now?')).toMatchObject({
    reply: 'Seen.',
    notices: [expect.stringMatching(/does not see @tall\.png, because it is 10×9000/)],
  });
  expect(model.requests.map(heightsIn)).toEqual([[10]]);
  expect(model.requests[0].text).toContain('not shown to you');
});

test.each([
  ['a lower limit of pixels', () => tallerThan(2500), [10, 20]],
  ['one image at most', () => refusing(({ length }) => length > 1, 'At most 1 image(s) may be provided'), [20]],
  ['no images', () => refusing(({ length }) => length > 0, 'This model does not support image input'), []],
])('a provider with %s gets the images that it takes', async (_, start, heights) => {
  const model = await start();
  const { box, ask } = userOf(model);
  for (const height of [10, 20, 3000]) box.write(`${height}.png`, png(10, height));
  expect((await ask('See @3000.png and @10.png')).notices[0]).toMatch(/does not see @3000\.png.*HTTP 400/);
  expect((await ask('And @20.png')).reply).toBe('Seen.');
  expect(heightsIn(model.requests.at(-1))).toEqual(heights);
});
