import { setTimeout as sleep } from 'node:timers/promises';

const listenersBySignal = new WeakMap<AbortSignal, Set<() => void>>();

/**
 * Calls `listener` on abort, until the returned function is called. All callers share one event
 * listener, because Node warns of a leak at the eleventh, and hundreds of calls share a signal.
 */
export function onAbort(signal: AbortSignal | undefined, listener: () => void): () => void {
  if (!signal) return () => undefined;
  const listeners = listenersBySignal.get(signal) ?? new Set();
  if (listeners.size === 0) {
    listenersBySignal.set(signal, listeners);
    signal.addEventListener('abort', notify);
  }
  listeners.add(listener);
  return () => {
    listeners.delete(listener);
    if (listeners.size === 0) signal.removeEventListener('abort', notify);
  };
}

function notify(event: Event): void {
  for (const listener of listenersBySignal.get(event.target as AbortSignal) ?? []) listener();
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
