// Days and clock times in the Gregorian calendar, also for years that a Date cannot hold.
import { BadValue } from './types';

export const NANOS_PER_MILLI = 1_000_000n;
export const NANOS_PER_SECOND = 1_000_000_000n;
export const NANOS_PER_DAY = 86_400n * NANOS_PER_SECOND;

const MS_PER_DAY = 86_400_000;
/** The calendar repeats every 400 years. */
export const DAYS_PER_CYCLE = 146_097;
/** 15 October 1582. */
const FIRST_GREGORIAN_DAY = -141_427;
/** 1 March of the year 0 in the Julian calendar. */
const JULIAN_ORIGIN = -719_470;

export interface Civil {
  year: number;
  /** From 1. */
  month: number;
  day: number;
}

export interface Clock {
  hour: number;
  minute: number;
  second: number;
  nanos: number;
}

export function civilOf(days: number): Civil {
  const cycles = Math.floor(days / DAYS_PER_CYCLE);
  const date = new Date((days - cycles * DAYS_PER_CYCLE) * MS_PER_DAY);
  const year = date.getUTCFullYear() + 400 * cycles;
  return { year, month: date.getUTCMonth() + 1, day: date.getUTCDate() };
}

/** A month or a day that is too large runs on into the next. */
export function daysOf({ year, month, day }: Civil): number {
  const cycles = Math.floor((year - 2000) / 400);
  return Date.UTC(year - 400 * cycles, month - 1, day) / MS_PER_DAY + cycles * DAYS_PER_CYCLE;
}

export function splitTime(time: bigint): { days: number } & Clock {
  const days = floorDivide(time, NANOS_PER_DAY);
  const ofDay = Number(time - days * NANOS_PER_DAY);
  const seconds = Math.floor(ofDay / 1e9);
  const [hour, minute] = [Math.floor(seconds / 3600), Math.floor(seconds / 60) % 60];
  return { days: Number(days), hour, minute, second: seconds % 60, nanos: ofDay % 1e9 };
}

export function joinTime(parts: Civil & Clock): bigint {
  const { month, day, hour, minute, second, nanos } = parts;
  const days = daysOf(parts);
  const actual = civilOf(days);
  if (actual.month !== month || actual.day !== day || hour > 23 || minute > 59 || second > 59) {
    throw new BadValue('names a day or a time that does not exist');
  }
  const ofDay = (3600 * hour + 60 * minute + second) * 1e9 + nanos;
  return BigInt(days) * NANOS_PER_DAY + BigInt(ofDay);
}

/**
 * Java's old date classes, and so Hive, ORC and Spark 2, count days before 1582 in the Julian
 * calendar. This gives the day that has the same date in ours, so that 0001-01-01 stays that.
 */
export function fromJulianDays(days: number): number {
  if (days >= FIRST_GREGORIAN_DAY) return days;
  const sinceOrigin = days - JULIAN_ORIGIN;
  const year = Math.floor((4 * sinceOrigin + 3) / 1461);
  return daysOf({ year, month: 3, day: 1 }) + sinceOrigin - Math.floor((1461 * year) / 4);
}

export function fromJulianTime(time: bigint): bigint {
  if (time >= 0n) return time;
  const days = Number(floorDivide(time, NANOS_PER_DAY));
  return time + BigInt(fromJulianDays(days) - days) * NANOS_PER_DAY;
}

export function floorDivide(dividend: bigint, divisor: bigint): bigint {
  return dividend / divisor - (dividend % divisor < 0n ? 1n : 0n);
}
