import { loadKoffi } from '../../lib/native';

/** What is returned has to be paged in again, which is too dear to do for every task. */
const INTERVAL_MS = 5000;

let trim: ((padBytes: number) => unknown) | undefined;
let lastMs = -Infinity;

/**
 * glibc keeps what a thread has freed for that thread. So, unless this hands it back to the system,
 * a worker's size is the sum of each thread's highest peak, in whichever job that was.
 */
export function returnFreeMemory(nowMs = performance.now()): void {
  if (nowMs - lastMs < INTERVAL_MS) return;
  lastMs = nowMs;
  (trim ??= bindTrim())(0);
}

function bindTrim(): NonNullable<typeof trim> {
  try {
    return loadKoffi().load('libc.so.6').func('int malloc_trim(size_t)');
  } catch {
    // Without glibc or the optional package, the worker only stays larger.
    return () => undefined;
  }
}
