import type { LoadLimits } from './types';

export const MAX_CONCURRENCY = 500;
export const DEFAULT_STUCK_MINUTES = 15;

export const DEFAULT_LIMITS = {
  concurrency: 8,
  concurrencyPerServer: 4,
  maxMegabytesPerSecond: 0,
};

/** What is wrong with the argument of `tune`, if anything. The sandbox has no room for a schema. */
export function problemInLimits(limits: unknown): string | undefined {
  const fields = Object.keys(DEFAULT_LIMITS).join(', ');
  const given = Object.entries(limits ?? {}).filter(
    ([, value]) => value !== undefined && value !== null,
  );
  if (given.length === 0) return `it needs at least one of ${fields}`;
  for (const [name, value] of given as [string, number][]) {
    if (!Object.hasOwn(DEFAULT_LIMITS, name)) return `it has a field other than ${fields}`;
    if (name === 'maxMegabytesPerSecond') {
      if (!(Number.isFinite(value) && value >= 0)) return `${name} must be 0 or more`;
    } else if (!(Number.isInteger(value) && value >= 1 && value <= MAX_CONCURRENCY)) {
      return `${name} must be a whole number from 1 to ${MAX_CONCURRENCY}`;
    }
  }
  return undefined;
}

export function withLimits(base: Required<LoadLimits>, given: LoadLimits): Required<LoadLimits> {
  return {
    concurrency: given.concurrency ?? base.concurrency,
    concurrencyPerServer: given.concurrencyPerServer ?? base.concurrencyPerServer,
    maxMegabytesPerSecond: given.maxMegabytesPerSecond ?? base.maxMegabytesPerSecond,
  };
}
