import fc from 'fast-check';
import { expect, test } from 'vitest';
import { fromJulianDays, fromJulianTime, NANOS_PER_DAY } from '../../../lib/values/calendar';
import { textOf } from '../../../lib/values/format';
import { parserOf } from '../../../lib/values/parse';
import { compilePattern, type TimePattern } from '../../../lib/values/time-pattern';
import { TYPES } from '../../../lib/values/types';
import { Zone } from '../../../lib/values/zone';

const SEEDED = { seed: 14, numRuns: 300 };
const dateText = textOf(TYPES.date) as (days: number) => string;
const between = (from: string, to: string) =>
  fc.date({ min: new Date(from), max: new Date(to), noInvalidDate: true });
const nanosOf = (date: Date) => BigInt(date.getTime()) * 1_000_000n;

test('the text of a time is that of a Date', () => {
  fc.assert(
    fc.property(between('0000-01-01', '9999-12-31'), (date) => {
      const text = date
        .toISOString()
        .replace('T', ' ')
        .replace(/\.?0*Z$/, '');
      expect(textOf(TYPES.timestamp)(nanosOf(date) as never)).toBe(text);
      expect(parserOf(TYPES.timestamp)(date.toISOString())).toBe(nanosOf(date));
      expect(dateText(Math.floor(date.getTime() / 86_400_000))).toBe(text.slice(0, 10));
    }),
    SEEDED,
  );
});

test('every day that 32 bits can count comes back from its text', () => {
  expect([-(2 ** 31), 2 ** 31 - 1].map(dateText)).toEqual(['-5877641-06-23', '+5881580-07-11']);
  fc.assert(
    fc.property(fc.integer(), (days) => parserOf(TYPES.date)(dateText(days)) === days),
    SEEDED,
  );
});

test("days of Java's old calendar keep their dates", () => {
  expect([-719_164, -141_428, -141_427, 0].map(fromJulianDays).map(dateText)).toEqual([
    '0001-01-01',
    '1582-10-04',
    '1582-10-15',
    '1970-01-01',
  ]);
  expect(fromJulianTime(-719_164n * NANOS_PER_DAY + 5n)).toBe(-719_162n * NANOS_PER_DAY + 5n);
});

test.each(['America/New_York', 'Australia/Lord_Howe', 'Asia/Kathmandu'])(
  'the clocks of %s show what Intl says',
  (timeZone) => {
    const intl = new Intl.DateTimeFormat('sv', {
      timeZone,
      dateStyle: 'short',
      timeStyle: 'medium',
    });
    const zone = Zone.named(timeZone)!;
    fc.assert(
      fc.property(between('1850-01-01', '2100-01-01'), (date) => {
        const text = textOf(TYPES.timestamp, zone)(nanosOf(date) as never);
        expect(text.slice(0, 19)).toBe(intl.format(date));
        expect(parserOf(TYPES.timestamp, zone)(text)).toBeLessThanOrEqual(nanosOf(date));
        expect(zone.toClock(parserOf(TYPES.timestamp, zone)(text) as bigint)).toBe(
          zone.toClock(nanosOf(date)),
        );
      }),
      SEEDED,
    );
  },
);

test.each([
  ['that clocks skip moves on', '2030-03-31 02:30', '2030-03-31T01:30Z'],
  ['that they show twice is the first', '2030-10-27 02:30', '2030-10-27T00:30Z'],
  ['after that has the new offset', '2030-10-27 03:00', '2030-10-27T02:00Z'],
  ['with an offset ignores the zone', '2030-10-27 03:00Z', '2030-10-27T03:00Z'],
])('a time %s', (_, text, instant) => {
  const read = parserOf(TYPES.timestamp, Zone.named('Europe/Oslo'));
  expect(read(text)).toBe(nanosOf(new Date(instant)));
});

test.each(['', 'local', 'Europe/Nowhere', '+19:00', '+01:60'])('%j is no zone', (name) => {
  expect(Zone.named(name)).toBeUndefined();
});

test.each([
  'yyyyMMddHHmmssSSS',
  "yyyy-MM-dd'T'HH:mm:ss.SSSSSSXXX",
  "d MMMM y, h 'o''clock' a m.s.SSS Z",
  '(M/d/yy)*H+m?s$SSS',
])('the pattern %s reads what it writes', (text) => {
  const { format, parse } = compilePattern(text) as TimePattern;
  const zone = Zone.named('-03:30')!;
  fc.assert(
    fc.property(between('2000-01-02', '2099-12-30').map(nanosOf), (instant) => {
      expect(parse!(format(instant, zone), zone)).toBe(instant);
    }),
    SEEDED,
  );
});
