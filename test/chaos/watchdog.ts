import { messageOf } from '../../lib/errors';
import type { Sandbox } from '../support/sandbox-controls';
import type { Daemon } from '../../sandbox/daemons';

const WATCH_MS = 4000;
const MAX_ROUNDS = 5;

/**
 * Starts daemons again, as a cluster's manager does. One fault can bring down several, such as
 * RegionServers that cannot write their logs, and each may need another before it is ready.
 */
export class Watchdog {
  /** The daemons that are down on purpose, or starting. */
  private readonly outages = new Map<Daemon, Promise<void>>();
  private readonly timer = setInterval(() => void this.look(), WATCH_MS);

  constructor(
    private readonly sandbox: Sandbox,
    private readonly log: (line: string) => void,
  ) {}

  async stop(): Promise<void> {
    clearInterval(this.timer);
    await Promise.allSettled(this.outages.values());
  }

  /** Leaves the daemon alone during `outage`, and then restarts it. */
  restartAfter(daemon: Daemon, outage?: () => Promise<unknown>): Promise<void> {
    const restart = () =>
      this.sandbox.restart(daemon).catch((error) => this.log(`  ${messageOf(error)}`));
    const over = (this.outages.get(daemon) ?? Promise.resolve())
      .then(outage)
      .then(restart)
      .finally(() => this.outages.get(daemon) === over && this.outages.delete(daemon));
    this.outages.set(daemon, over);
    return over;
  }

  /** Waits until every daemon is running and ready. */
  async recovered(): Promise<void> {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      await this.look();
      if (this.outages.size === 0) return;
      await Promise.all(this.outages.values());
    }
    throw new Error(`The sandbox does not recover. Its logs are in ${this.sandbox.dir}.`);
  }

  private async look(): Promise<void> {
    for (const daemon of this.sandbox.daemons) {
      if ((await this.sandbox.pid(daemon)) || this.outages.has(daemon)) continue;
      this.log(`  ${daemon} has ended, and is started again`);
      void this.restartAfter(daemon);
    }
  }
}
