import { setFlagsFromString } from 'node:v8';

/**
 * V8 counts passing buffers against a heap's limit, and keeps that close to a small heap's size, so
 * much of an import's time would go to full collections. This is the most growth that V8 ever picks.
 */
const HEAP_GROWTH = '--heap-growing-percent=300';

/** Unless Node was started with another value. */
export function letHeapGrow(): void {
  const isGiven = process.execArgv.some((flag) => /^--heap[-_]growing[-_]percent=/.test(flag));
  if (!isGiven) setFlagsFromString(HEAP_GROWTH);
}
