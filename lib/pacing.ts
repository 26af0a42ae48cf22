import { setImmediate } from 'node:timers/promises';

const TURN_MS = 10;
let turnStartMs = 0;

/** Awaiting settled promises never lets timers or sockets run, so long loops call this. */
export async function shareEventLoop(): Promise<void> {
  if (performance.now() - turnStartMs < TURN_MS) return;
  await setImmediate();
  turnStartMs = performance.now();
}

/** For work started now and awaited later, or never if something else fails first. */
export function inBackground<T>(work: Promise<T>): Promise<T> {
  work.catch(() => undefined);
  return work;
}

/** Maps items in order, with up to `ahead` results in the making beyond the one handed out. */
export async function* mapAhead<T, R>(
  items: AsyncIterable<T>,
  ahead: number,
  map: (item: T) => Promise<R>,
): AsyncGenerator<R, void> {
  const started: Promise<R>[] = [];
  for await (const item of items) {
    started.push(inBackground(map(item)));
    if (started.length > ahead) yield await started.shift()!;
  }
  for (const result of started) yield await result;
}
