// Durations and times as people type them.
import { invalidInput } from './errors';

const UNITS: [spelling: RegExp, ms: number][] = [
  [/^(s|secs?|seconds?)$/i, 1000],
  // A capital M may mean months.
  [/^(m|[mM]ins?|[mM]inutes?|MINS?|MINUTES?)$/, 60_000],
  [/^(h|hrs?|hours?)$/i, 3_600_000],
  [/^(d|days?)$/i, 86_400_000],
  [/^(w|weeks?)$/i, 7 * 86_400_000],
];
const TIME =
  /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?) ?(Z|UTC|[+-]\d\d:?\d\d)?)?$/i;

function millisecondsIn(text: string): number | undefined {
  const [, amount, name = ''] = /^(\d{1,6}(?:\.\d+)?) ?([a-z]+)$/i.exec(text.trim()) ?? [];
  const unit = UNITS.find(([spelling]) => spelling.test(name));
  return unit && Math.round(Number(amount) * unit[1]);
}

/** In milliseconds. */
export function parseDuration(flag: string, text: string): number {
  const ms = millisecondsIn(text);
  if (ms !== undefined) return ms;
  const remedy = 'Give a number and one unit, as in 90s, 5m, 12h, 30d or 2w.';
  throw invalidInput(`${flag} ${text}`, 'it is not a duration', remedy);
}

/** A time in ISO 8601, which is in UTC unless it says otherwise, or a duration before now. */
export function parseTime(flag: string, text: string): Date {
  const agoMs = millisecondsIn(text.replace(/ ago$/i, ''));
  const [, day = '', clock = '00:00', zone = 'Z'] = TIME.exec(text.trim()) ?? [];
  const offset = /^[ZU]/i.test(zone) ? 'Z' : zone;
  const time = new Date(agoMs === undefined ? `${day}T${clock}${offset}` : Date.now() - agoMs);
  // JavaScript takes 30 February for a day in March.
  const isDay = agoMs !== undefined || new Date(day).toJSON()?.startsWith(day);
  if (isDay && time.getTime() >= 0) return time;
  const remedy =
    'Write the year first, as 2026-12-01 or 2026-12-01T08:00+01:00. 7d means seven days ago.';
  throw invalidInput(`${flag} ${text}`, 'it is not a time that can be read', remedy);
}
