import type { Client } from '@temporalio/client';
import type { StartContext } from '../../client/start';
import { BulkLoadError, invalidInput } from '../../lib/errors';
import type { SettingsOptions } from '../../lib/settings';
import type { Level, StandaloneWorker } from '../../worker/standalone';
import { Display } from '../output/display';
import { watchForInterruption } from './interruption';
import { loadMappers } from '../mappers';
import { tell } from '../output/output';
import { acquireTemporal, connectClient, type Temporal } from '../temporal/connect';
import type { TemporalTarget } from '../temporal/settings';

/** Long enough for any healthy server, and short of the deadlines that would explain the wait. */
const SLOW_MS = 5000;

export interface SessionOptions {
  /** Absent for the embedded Temporal, with a worker in this process. */
  configured?: TemporalTarget;
  settings: SettingsOptions;
  logLevel: Level;
  /** A module of mappers for the embedded worker. */
  mappers?: string;
  /** How often to ask for the progress. */
  pollMs?: number;
}

/** What one command holds: Temporal, the progress display and perhaps a worker. */
export class Session {
  readonly temporal: Promise<Temporal>;
  private readonly interruption = watchForInterruption();
  private connecting: Promise<Client> | undefined;
  private worker: StandaloneWorker | undefined;
  private opened: Display | undefined;

  constructor(readonly options: SessionOptions) {
    // The embedded server starts in its own process while this one loads code and finds HBase.
    this.temporal = acquireTemporal(options.configured);
  }

  get signal(): AbortSignal {
    return this.interruption.signal;
  }

  /** Does the command's work until it ends or a signal comes, then lets go of everything. */
  async run<T>(work: () => Promise<T>): Promise<T> {
    try {
      const [result] = await Promise.race([
        Promise.all([work(), this.temporal]),
        this.interruption.happened,
      ]);
      return result;
    } finally {
      this.opened?.close();
      await this.worker?.stop().catch(() => undefined);
      await this.temporal.then(
        (temporal) => temporal.release(),
        () => undefined,
      );
    }
  }

  client(): Promise<Client> {
    return (this.connecting ??= this.temporal.then(connectClient));
  }

  async display(): Promise<Display> {
    return (this.opened ??= await Display.open());
  }

  async context(taskQueue: string): Promise<StartContext> {
    const [client, display] = await Promise.all([this.client(), this.display()]);
    return { client, taskQueue, signal: this.signal, report: (text) => display.update(0, text) };
  }

  /** Starts this command's own worker, unless a Temporal address says that others do the work. */
  async serve(taskQueue: string, cluster = 'default', slots = 0): Promise<void> {
    const { configured, settings, logLevel, mappers } = this.options;
    if (configured && mappers !== undefined) {
      throw invalidInput(
        '--mappers',
        'with a Temporal address, the workers run the mappers',
        'Pass it to hbase-bulkload worker.',
      );
    }
    if (configured) return;
    const { installRuntime, startWorker } = await import('../../worker/standalone.js');
    installRuntime(logLevel);
    this.worker = await startWorker({
      ...(await this.temporal),
      taskQueue,
      clusters: { [cluster]: settings },
      mappers: await loadMappers(mappers),
      // Its one caller is the user who runs it.
      allow: { hosts: ['*'] },
      slots: Math.max(16, slots),
      graceMs: 0,
    });
  }

  /** Waits for work that needs a worker, showing the load's progress and what holds it up. */
  async watch<T>(id: string, work: Promise<T>): Promise<T> {
    const guarded = this.orWorkerFault(work);
    guarded.catch(() => undefined);
    const { watch } = await import('./watch.js');
    return watch(await this.client(), id, await this.display(), guarded, this.options.pollMs);
  }

  /** Says what is being waited for, if that takes long. */
  async slowly<T>(what: string, work: Promise<T>): Promise<T> {
    const timer = setTimeout(() => tell(`Still waiting for ${what}.`), SLOW_MS);
    return this.orWorkerFault(work).finally(() => clearTimeout(timer));
  }

  /** Our worker stops without a fault only when told to. */
  private orWorkerFault<T>(work: Promise<T>): Promise<T> {
    const fault = this.worker?.stopped.then(() => new Promise<never>(() => undefined));
    return fault ? Promise.race([work, fault]) : work;
  }
}

/** A queue for each load and user keeps commands with different settings out of each other's work. */
export function ownQueue(id: string, user: string): string {
  return `${id}.${user}`;
}

/** With the embedded Temporal, nothing but this command's worker would ever serve the load. */
export function assertSameQueue(id: string, taskQueue: string, ours: string): void {
  if (taskQueue === ours) return;
  const user = taskQueue.startsWith(`${id}.`) && taskQueue.slice(id.length + 1);
  throw new BulkLoadError('InvalidSettings', {
    subject: `load ${id}`,
    reason: `it was started ${user ? `as user ${user}` : `on task queue ${taskQueue}`}`,
    remedy: `Run this again with ${user ? `${user.includes('@') ? `a ticket of ` : 'HADOOP_USER_NAME='}${user} and no --task-queue` : `--task-queue ${taskQueue}`}.`,
  });
}
