import fs from 'node:fs';
import { expect, test } from 'vitest';
import { command, dashboard, KEYS } from '../support/dashboard';
import { append, eventsOf, paid, prompt, reply, setTimes } from '../support/events';
import { sandbox } from '../support/sandbox';

const NOW = '2026-05-20T12:00Z';
const paidTurn = (text, credits) => [prompt(text), paid(credits), reply(`Did ${text}.`)];

function store() {
  const box = sandbox();
  box.setClock(NOW);
  const add = (name, time, events) => {
    const ref = box.addSession(events, { name });
    setTimes(ref, Date.parse(time));
    return ref;
  };
  add('April', '2026-04-30T12:00Z', paidTurn('old', 500));
  add('Dear', '2026-05-02T12:00Z', [
    ...paidTurn('small', 2),
    ...paidTurn('large', 58),
    ...Array.from({ length: 30 }, () => paidTurn('free', 0)).flat(),
  ]);
  const helper = [paid(3), reply('Found it.')];
  const compaction = {
    type: 'session.compaction_complete',
    data: {
      success: true,
      summaryContent: 'So far',
      compactionTokensUsed: { inputTokens: 900, copilotUsage: { totalNanoAiu: 4e9 } },
    },
  };
  const today = add('Today', '2026-05-20T11:00Z', [prompt('look'), ...helper, compaction, paid(5), reply('Seen.')]);
  const events = eventsOf(today).map((event, at) => (at === 2 || at === 3 ? { ...event, agentId: 'scout' } : event));
  fs.writeFileSync(today.log, events.map((event) => `${JSON.stringify(event)}\n`).join(''));
  return { box, today };
}

test('the header, the turn, the sub-agent, the compaction, /session and the zoomed list show what they cost', async () => {
  const { box } = store();
  const deck = await dashboard(box, ['--resume', 'Today'], { cols: 140 });
  await deck.waitFor('today 12 cr · month 72 cr');
  await deck.waitFor(/turn 1 · 11:00 · 12 cr/);
  expect(deck.text).toMatch(/sub-agent · 1 step +3 cr/);
  expect(deck.text).toMatch(/── .*· 4 cr ─/);
  deck.press(`/session${KEYS.enter}`);
  await deck.waitFor(/Credits +12\b/);
  await deck.close();

  const list = await dashboard(box, [], { cols: 140 });
  list.press('z');
  await list.waitFor(/Dear .* 60 cr/);
});

test('the usage view leads from the dearest session to its dearest turn', async () => {
  const { box } = store();
  const deck = await dashboard(box);
  await deck.waitFor('month 72 cr');
  deck.press('$');
  await deck.waitFor('Usage · last 30 days');
  expect(deck.text).toMatch(/▌April +500 .* 75%/);
  expect(deck.text).toMatch(/gpt-4\.1 +572/);
  expect(deck.text).toMatch(/project +572/);
  expect(deck.text).toMatch(/500 +█/);
  deck.press('p');
  await deck.waitFor(/this month[\s\S]*▌Dear +60/);
  deck.press(KEYS.enter);
  await deck.waitFor(/▌ +2 {2}large +58/);
  deck.press(KEYS.enter);
  await deck.waitFor(/turn 2 .* 58 cr[\s\S]*Did large/);
  deck.press(command('usage'));
  await deck.waitFor(/▌ +2 {2}large/);
  deck.press(KEYS.escape);
  await deck.waitFor(/▌Dear/);
});

test('a budget shows its share, and alerts once at 80% and once at 100%', async () => {
  const { box, today } = store();
  box.write('../.config/ctxdeck/settings.yaml', 'Budget: 100\r\n');
  const spend = (credits) => {
    append(today, paidTurn('more', credits));
    setTimes(today, Date.parse(NOW));
  };
  const bells = (deck) => deck.raw.replace(/\x1b\][^\x07]*\x07/g, '').split('\x07').length - 1;
  const deck = await dashboard(box);
  await deck.waitFor('month 72 cr 72% of 100');
  spend(10);
  await deck.waitFor('This month has used 82% of your budget of 100 credits.');
  spend(5);
  await deck.waitFor('month 87 cr 87%');
  expect(bells(deck)).toBe(1);
  await deck.close();

  const again = await dashboard(box);
  await again.waitFor('month 87 cr 87%');
  expect(bells(again)).toBe(0);
  spend(13);
  await again.waitFor('This month has used 100%');
});

test('a log with a wild date counts in the total, and not today', async () => {
  const box = sandbox();
  setTimes(box.addSession(paidTurn('then', 7)), Date.parse('0099-01-01T00:00Z'));
  const deck = await dashboard(box);
  await deck.waitFor('today 0');
  await deck.press('$').waitFor('all time');
  expect(deck.text).toContain('7 credits');
});
