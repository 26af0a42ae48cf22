import { inBackground, shareEventLoop } from '../../pacing';

/** Twice the thread pool's default size, so that compression goes on while the caller fills up. */
const MAX_PENDING = 8;

/** Writes results in the order they were started in. After an error, nothing more is written. */
export class WriteQueue {
  private readonly pending: Promise<void>[] = [];
  private last: Promise<void> = Promise.resolve();

  get isFull(): boolean {
    return this.pending.length >= MAX_PENDING;
  }

  add<T>(making: Promise<T>, write: (made: T) => Promise<void>): void {
    void inBackground(making);
    this.last = inBackground(this.last.then(async () => write(await making)));
    this.pending.push(this.last);
  }

  async makeRoom(): Promise<void> {
    while (this.isFull) await this.pending.shift();
    await shareEventLoop();
  }

  flush(): Promise<void> {
    return this.last;
  }
}
