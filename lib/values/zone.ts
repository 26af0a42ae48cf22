import { DAYS_PER_CYCLE, floorDivide, NANOS_PER_SECOND } from './calendar';

const DAY_SECONDS = 86_400;
/** About the most that a Date can hold. */
const MAX_SECONDS = 8.6e12;
const CYCLE_SECONDS = DAYS_PER_CYCLE * DAY_SECONDS;
const MAX_CACHED_DAYS = 100_000;
const FIXED = /^(?:Z|UTC|GMT|(?:UTC|GMT)?([+-])(\d\d?)(?::?([0-5]\d)(?::?([0-5]\d))?)?)$/i;

/** Converts between instants and what a zone's clocks show, both in nanoseconds since 1970. */
export class Zone {
  static readonly UTC = new Zone(0);
  private static readonly known = new Map<string, Zone>();

  private readonly dayStarts = new Map<number, number>();

  private constructor(private readonly rules: number | Intl.DateTimeFormat) {}

  /** `undefined` unless it is a name such as Europe/Oslo, or an offset. */
  static named(name: string): Zone | undefined {
    const fixed = parseOffset(name);
    if (fixed !== undefined) return new Zone(fixed);
    const timeZone = name.toLowerCase();
    try {
      const options = { timeZone, timeZoneName: 'longOffset' } as const;
      const zone = Zone.known.get(timeZone) ?? new Zone(new Intl.DateTimeFormat('en', options));
      Zone.known.set(timeZone, zone);
      return zone;
    } catch {
      return undefined;
    }
  }

  toClock(instant: bigint): bigint {
    if (this.rules === 0) return instant;
    return instant + BigInt(this.offsetAt(secondsOf(instant))) * NANOS_PER_SECOND;
  }

  /** As in Java, a time that clocks show twice is the first, and one that they skip moves on. */
  toInstant(clock: bigint): bigint {
    if (this.rules === 0) return clock;
    const seconds = secondsOf(clock);
    const before = this.offsetAt(seconds - DAY_SECONDS);
    const after = this.offsetAt(seconds + DAY_SECONDS);
    const fits = (offset: number): boolean => this.offsetAt(seconds - offset) === offset;
    return clock - BigInt(fits(before) || !fits(after) ? before : after) * NANOS_PER_SECOND;
  }

  /** How many seconds the clocks are ahead of UTC. */
  offsetAt(seconds: number): number {
    const { rules } = this;
    if (typeof rules === 'number') return rules;
    // Asking Intl is slow, and on most days the offset does not change.
    const day = Math.floor(seconds / DAY_SECONDS);
    const offset = this.atStartOf(rules, day);
    return offset === this.atStartOf(rules, day + 1) ? offset : lookUp(rules, seconds);
  }

  private atStartOf(rules: Intl.DateTimeFormat, day: number): number {
    const { dayStarts } = this;
    if (dayStarts.size > MAX_CACHED_DAYS) dayStarts.clear();
    if (!dayStarts.has(day)) dayStarts.set(day, lookUp(rules, day * DAY_SECONDS));
    return dayStarts.get(day)!;
  }
}

/** In seconds. `undefined` unless it is like Z, UTC, +02:00 or GMT-0530. */
export function parseOffset(text: string): number | undefined {
  const [all, sign, hours = 0, minutes = 0, seconds = 0] = FIXED.exec(text) ?? [];
  if (all === undefined || Number(hours) > 18) return undefined;
  const offset = 3600 * Number(hours) + 60 * Number(minutes) + Number(seconds);
  return sign === '-' ? 0 - offset : offset;
}

function lookUp(rules: Intl.DateTimeFormat, seconds: number): number {
  const cycles = Math.max(0, Math.ceil((seconds - MAX_SECONDS) / CYCLE_SECONDS));
  const text = rules.format(1000 * Math.max(-MAX_SECONDS, seconds - cycles * CYCLE_SECONDS));
  return parseOffset(text.slice(text.lastIndexOf('GMT')))!;
}

function secondsOf(time: bigint): number {
  return Number(floorDivide(time, NANOS_PER_SECOND));
}
