import { setTimeout as sleep } from 'node:timers/promises';
import { sum } from './lists';

/** Holds the writes of one step to a rate. Time spent idle earns no credit. */
export class Throttle {
  private freeAtMs = 0;

  private constructor(private readonly bytesPerSecond: number) {}

  /** Absent or 0 means no limit. */
  static at(bytesPerSecond: number | undefined): Throttle | undefined {
    return bytesPerSecond ? new Throttle(bytesPerSecond) : undefined;
  }

  async pass(chunks: Buffer[], signal: AbortSignal): Promise<void> {
    const sizeBytes = sum(chunks, (chunk) => chunk.length);
    const nowMs = performance.now();
    this.freeAtMs = Math.max(this.freeAtMs, nowMs) + (1000 * sizeBytes) / this.bytesPerSecond;
    await sleep(this.freeAtMs - nowMs, undefined, { signal });
  }
}
