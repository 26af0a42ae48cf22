const STEPS = 100;
const MIN_STEP_MS = 20;

/**
 * A limit on waiting for a server, which this process's own stalls do not spend. It counts down in
 * steps, and a step that ends late counts no more than one that ends on time. It does not keep the
 * process alive; the socket that is waited on does.
 */
export class Deadline {
  private timer: NodeJS.Timeout | undefined;
  private lastLook: NodeJS.Immediate | undefined;

  constructor(
    private readonly timeoutMs: number,
    private readonly expire: () => void,
  ) {
    this.wait(timeoutMs);
  }

  restart(): void {
    this.cancel();
    this.wait(this.timeoutMs);
  }

  cancel(): void {
    clearTimeout(this.timer);
    clearImmediate(this.lastLook);
  }

  private wait(remainingMs: number): void {
    if (remainingMs <= 0) {
      // Timers run before sockets are read, so the answer may be there already.
      this.lastLook = setImmediate(this.expire);
      return;
    }
    const stepMs = Math.min(remainingMs, Math.max(MIN_STEP_MS, Math.ceil(this.timeoutMs / STEPS)));
    this.timer = setTimeout(() => this.wait(remainingMs - stepMs), stepMs).unref();
  }
}

/** What `work` gives in time, or else what `late` gives or throws. The work is not stopped. */
export async function within<T>(timeoutMs: number, work: Promise<T>, late: () => T): Promise<T> {
  let deadline: Deadline | undefined;
  const expiry = new Promise<void>((resolve) => (deadline = new Deadline(timeoutMs, resolve)));
  try {
    return await Promise.race([work, expiry.then(late)]);
  } finally {
    deadline?.cancel();
  }
}
