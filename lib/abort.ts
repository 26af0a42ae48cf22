import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';

/** Calls `listener` on abort, until the returned function is called. */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  // Node warns of a leak at the eleventh listener, and hundreds of calls share a signal.
  if (signal) setMaxListeners(0, signal);
  signal?.addEventListener('abort', listener);
  return () => signal?.removeEventListener('abort', listener);
}

/** Stops waiting for work that cannot itself be stopped, or that others are waiting for too. */
export function abortable<T>(work: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return work;
  return new Promise((resolve, reject) => {
    const abort = (): void => reject(signal.reason as Error);
    void work.then(resolve, reject).finally(onAbort(signal, abort));
    if (signal.aborted) abort();
  });
}

/** Rejects with the signal's reason, which Node's own error would hide. */
export function pause(delayMs: number, signal: AbortSignal | undefined): Promise<void> {
  return sleep(delayMs, undefined, { signal }).catch(() => signal?.throwIfAborted());
}
