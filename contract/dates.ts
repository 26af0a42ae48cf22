// The run's date in a scheduled job's paths: {date}, {date-1d}, {date-1h:yyyy/MM/dd/HH}.
import { invalidInput } from '../lib/errors';
import type { AnyInput } from './activities';
import { isImport } from './names';

/** It also matches misspellings, which would otherwise be taken for a glob and find nothing. */
const PLACEHOLDER = /\{date\b[^{},]*\}/gi;
const SYNTAX = /^\{date(?:([+-]\d{1,4})([dh]))?(?::((?:yyyy|MM|dd|HH|mm|T|[^a-zA-Z:%])+))?\}$/;
const HOUR_MS = 3_600_000;

/** The same job, with each path and its key changed. */
function mapPaths(job: AnyInput, change: (text: string) => string): AnyInput {
  const key = job.key && change(job.key);
  if (!isImport(job)) return { ...job, key, source: change(job.source) };
  return { ...job, key, inputs: job.inputs.map(change), output: job.output && change(job.output) };
}

export function replaceDates(job: AnyInput, replace: (placeholder: string) => string): AnyInput {
  return mapPaths(job, (text) => text.replace(PLACEHOLDER, replace));
}

export function withDates(job: AnyInput, time: Date, timeZone: string): AnyInput {
  return replaceDates(job, (placeholder) => {
    const [all, offset = 0, unit, pattern = 'yyyy-MM-dd'] = SYNTAX.exec(placeholder) ?? [];
    if (!all) {
      const remedy = 'Write it as {date}, {date-1d} or {date-1h:yyyy/MM/dd/HH}; mm is the minute.';
      throw invalidInput(placeholder, 'it is not a date that a path can hold', remedy);
    }
    // Days go by the calendar, since one that changes the clocks has 23 or 25 hours.
    const [hours, days] = unit === 'h' ? [Number(offset), 0] : [0, Number(offset)];
    const clock = clockAt(time.getTime() + hours * HOUR_MS, timeZone) + days * 24 * HOUR_MS;
    const [yyyy, MM, dd, HH, mm] = new Date(clock).toISOString().split(/\D/);
    const fields: Record<string, string | undefined> = { yyyy, MM, dd, HH, mm };
    return pattern.replace(/yyyy|MM|dd|HH|mm/g, (name) => fields[name]!);
  });
}

/** What the zone's clocks show, as if it were UTC. */
function clockAt(timeMs: number, timeZone: string): number {
  // Sweden writes times as ISO 8601 does.
  const text = new Intl.DateTimeFormat('sv-SE', {
    timeZone,
    dateStyle: 'short',
    timeStyle: 'short',
  }).format(timeMs);
  return Date.parse(`${text.replace(' ', 'T')}Z`);
}
