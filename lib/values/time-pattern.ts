// The patterns of Spark's to_timestamp and date_format, which are those of Java's DateTimeFormatter.
import type { ByteString } from './byte-string';
import {
  civilOf,
  daysOf,
  joinTime,
  NANOS_PER_SECOND,
  splitTime,
  type Civil,
  type Clock,
} from './calendar';
import { padded } from './format';
import { fail, instantOf } from './parse';
import { parseOffset, type Zone } from './zone';

const MONTHS =
  'January February March April May June July August September October November December'.split(
    ' ',
  );
/** From that of 1 January 1970. */
const WEEKDAYS = 'Thursday Friday Saturday Sunday Monday Tuesday Wednesday'.split(' ');

interface Parts extends Civil, Clock {
  offsetSeconds?: number;
}

/** One run of a letter. Without `read`, it can only be written. */
interface Element {
  write(parts: Parts): string;
  read?: [syntax: string, take: (text: string, parts: Parts & { isPm?: boolean }) => void];
}

export interface TimePattern {
  format(instant: bigint, zone: Zone): ByteString;
  /** Absent if the pattern has a letter that can only be written. */
  parse?: (text: ByteString, zone: Zone) => bigint;
}

const digits = (width: number): string => (width === 1 ? '\\d\\d?' : `\\d{${width}}`);

function numeric(name: 'month' | 'day' | 'hour' | 'minute' | 'second'): (width: number) => Element {
  return (width) => ({
    write: (parts) => padded(parts[name], width),
    read: [digits(width), (text, parts) => (parts[name] = Number(text))],
  });
}

function monthName(width: number): Element {
  const names = MONTHS.map((name) => (width === 3 ? name.slice(0, 3) : name));
  const numberOf = (text: string): number =>
    1 + names.findIndex((name) => name.toLowerCase() === text.toLowerCase());
  return {
    write: ({ month }) => names[month - 1]!,
    read: [names.join('|'), (text, parts) => (parts.month = numberOf(text))],
  };
}

function offset(zero: string | undefined, width: number): Element {
  return {
    write({ offsetSeconds = 0 }) {
      if (offsetSeconds === 0 && zero) return zero;
      const all = Math.floor(Math.abs(offsetSeconds) / 60);
      const minutes = width === 1 && all % 60 === 0 ? '' : padded(all % 60, 2);
      return `${offsetSeconds < 0 ? '-' : '+'}${padded(Math.floor(all / 60), 2)}${width === 3 ? ':' : ''}${minutes}`;
    },
    read: [
      'Z|[+-]\\d\\d(?::?\\d\\d)?',
      (text, parts) => (parts.offsetSeconds = parseOffset(text) ?? fail('has no valid offset')),
    ],
  };
}

/** Each letter, how often it may be repeated, and what a run of it means. */
const LETTERS: Record<string, [most: number, element: (width: number) => Element]> = {
  y: [
    4,
    (width) => ({
      write: ({ year }) =>
        width === 2
          ? padded(Math.abs(year) % 100, 2)
          : (year < 0 ? '-' : year > 9999 && width === 4 ? '+' : '') +
            padded(Math.abs(year), width),
      read: [
        width % 2 === 0 ? digits(width) : `\\d{${width},4}`,
        (text, parts) => (parts.year = Number(text) + (width === 2 ? 2000 : 0)),
      ],
    }),
  ],
  M: [4, (width) => (width > 2 ? monthName(width) : numeric('month')(width))],
  d: [2, numeric('day')],
  D: [
    3,
    (width) => ({ write: (p) => padded(daysOf(p) - daysOf({ ...p, month: 1, day: 0 }), width) }),
  ],
  E: [4, (width) => ({ write: (p) => WEEKDAYS.at(daysOf(p) % 7)!.slice(0, width < 4 ? 3 : 9) })],
  H: [2, numeric('hour')],
  h: [
    2,
    (width) => ({
      write: ({ hour }) => padded(hour % 12 || 12, width),
      read: [`0${width === 1 ? '?' : ''}[1-9]|1[0-2]`, (text, p) => (p.hour = Number(text) % 12)],
    }),
  ],
  a: [
    1,
    () => ({
      write: ({ hour }) => (hour < 12 ? 'AM' : 'PM'),
      read: ['[AP]M', (text, parts) => (parts.isPm = /p/i.test(text))],
    }),
  ],
  m: [2, numeric('minute')],
  s: [2, numeric('second')],
  S: [
    9,
    (width) => ({
      write: ({ nanos }) => padded(nanos, 9).slice(0, width),
      read: [`\\d{1,${width}}`, (text, parts) => (parts.nanos = Number(text.padEnd(9, '0')))],
    }),
  ],
  X: [3, (width) => offset('Z', width)],
  Z: [3, () => offset(undefined, 2)],
};

export const PATTERN_LETTERS = Object.keys(LETTERS);

/** Returns the part that it does not know, if there is one. */
export function compilePattern(pattern: ByteString): TimePattern | { unknown: string } {
  const elements: Element[] = [];
  const seen = new Set<string>();
  let isReadable = true;
  for (const [run, letter, quoted] of pattern.matchAll(/([a-zA-Z])\1*|'((?:[^']|'')*)'|[^]/g)) {
    const [most = 0, element] = (letter && LETTERS[letter]) || [];
    if (letter ? run.length > most : /^['[\]{}#]$/.test(run)) return { unknown: run };
    elements.push(
      element?.(run.length) ??
        literal(quoted === undefined ? run : quoted.replaceAll("''", "'") || "'"),
    );
    // A repeated field could contradict itself, and many of them would make matching slow.
    if (letter && seen.size === seen.add(letter).size) isReadable = false;
  }
  const hasOneHour = seen.has('h') === seen.has('a') && !(seen.has('h') && seen.has('H'));
  isReadable &&= hasOneHour && elements.every(({ read }) => read);
  return {
    format: (instant, zone) => format(elements, instant, zone),
    parse: isReadable ? parserOf(elements, pattern) : undefined,
  };
}

function literal(text: ByteString): Element {
  const syntax = text.replace(
    /[^]/g,
    (char) => `\\x${char.charCodeAt(0).toString(16).padStart(2, '0')}`,
  );
  return { write: () => text, read: [syntax, () => undefined] };
}

function format(elements: Element[], instant: bigint, zone: Zone): ByteString {
  const clock = zone.toClock(instant);
  const time = splitTime(clock);
  const offsetSeconds = Number((clock - instant) / NANOS_PER_SECOND);
  const parts = { ...civilOf(time.days), ...time, offsetSeconds };
  return elements.map((element) => element.write(parts)).join('');
}

function parserOf(elements: Element[], pattern: ByteString): TimePattern['parse'] {
  const syntax = new RegExp(`^${elements.map(({ read }) => `(${read![0]})`).join('')}$`, 'i');
  return (text, zone) => {
    const match = syntax.exec(text) ?? fail(`does not fit the pattern ${pattern}`);
    const parts = {
      year: 1970,
      month: 1,
      day: 1,
      hour: 0,
      minute: 0,
      second: 0,
      nanos: 0,
    } as Parts & { isPm?: boolean };
    elements.forEach(({ read }, i) => read![1](match[i + 1]!, parts));
    if (parts.isPm) parts.hour += 12;
    return instantOf({ clock: joinTime(parts), offsetSeconds: parts.offsetSeconds }, zone);
  };
}
