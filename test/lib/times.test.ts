import { expect, test } from 'vitest';
import { parseDuration, parseTime } from '../../lib/times';

test.each([
  ['90s', 90],
  ['5m', 300],
  ['5 Minutes', 300],
  ['1.5H', 5400],
  [' 30 days', 2_592_000],
  ['2w', 1_209_600],
  ['0s', 0],
])('%s is %i seconds', (text, seconds) =>
  expect(parseDuration('--every', text)).toBe(1000 * seconds),
);

test.each(['30', '1M', '1mo', '-1d', '1h30m', ''])('"%s" is no duration', (text) => {
  expect(() => parseDuration('--every', text)).toThrow(/a number and one unit/);
});

test.each([
  ['2026-12-01', '2026-12-01T00:00:00.000Z'],
  ['2026-12-01 08:00', '2026-12-01T08:00:00.000Z'],
  ['2026-12-01t08:00:01.5z', '2026-12-01T08:00:01.500Z'],
  ['2026-12-01T08:00+0100', '2026-12-01T07:00:00.000Z'],
  ['2026-12-01 08:00:00 UTC', '2026-12-01T08:00:00.000Z'],
])('%s is %s', (text, time) => expect(parseTime('--since', text).toISOString()).toBe(time));

test('a duration is so long ago', () => {
  const [before, time, after] = [
    Date.now(),
    parseTime('--since', '7d ago').getTime() + 7 * 86_400_000,
    Date.now(),
  ];
  expect(time).toSatisfy(() => before <= time && time <= after);
});

test.each(['01/02/2026', '2026-02-30', '2026-12-01T25:00', 'yesterday', '999999w'])(
  '%s is no time',
  (text) => {
    expect(() => parseTime('--since', text)).toThrow(/year first/);
  },
);
