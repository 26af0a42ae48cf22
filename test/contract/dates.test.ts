import { expect, test } from 'vitest';
import { withDates } from '../../contract/dates';

const filled = (source: string, time: string, zone = 'UTC') =>
  withDates({ source, table: 't' }, new Date(time), zone).source;

test.each([
  ['/d/dt={date}', '2026-01-01T00:30Z', 'UTC', '/d/dt=2026-01-01'],
  ['/d/dt={date}', '2026-01-01T00:30Z', 'America/New_York', '/d/dt=2025-12-31'],
  ['/{date-1d:yyyy/MM/dd}/{date+2d:dd}', '2028-03-01T02:00Z', 'UTC', '/2028/02/29/03'],
  ['/{date-1h:yyyyMMddTHHmm}', '2026-06-01T00:15Z', 'Asia/Kolkata', '/20260601T0445'],
  // The day before had 23 hours.
  ['/{date-1d}', '2026-03-29T22:30Z', 'Europe/Oslo', '/2026-03-29'],
  ['/{date,other}/{dates}', '2026-01-01T00:00Z', 'UTC', '/{date,other}/{dates}'],
])('%s at %s in %s is %s', (path, time, zone, expected) => {
  expect(filled(path, time, zone)).toBe(expected);
});

test.each(['{DATE}', '{date-1}', '{date:YYYY-MM-DD}', '{date:%Y}', '{date - 1d}'])(
  '%s is refused',
  (path) => {
    expect(() => filled(path, '2026-01-01')).toThrow(/not a date that a path can hold/);
  },
);
