import { setMaxListeners } from 'node:events';
import type { Client } from '@temporalio/client';
import { Cluster } from '../activities/common/cluster';
import { DEFAULT_TASK_QUEUE } from '../contract/names';
import type { BulkLoadInput, BulkLoadResult, ImportInput } from '../contract/types';
import { loadSettings, type SettingsOptions } from '../lib/settings';
import { BaseClient } from './base-client';
import { identifyLoad } from './identify';
import { Schedules } from './schedules';
import { planLoad, startLoad } from './start';
import type { BulkLoadHandle, BulkLoadSchedules } from './types';

/** What a `BulkLoadClient` is made from. */
export interface BulkLoadClientOptions {
  /** The Temporal client to use. */
  client: Client;
  /**
   * The workers' task queue.
   * @default 'hbase-bulkload'
   */
  taskQueue?: string;
  /**
   * The cluster's settings; `{}` takes them from the environment. With them the client uploads
   * local sources, gives a load the same ID as the command does, and has a worker on another
   * cluster refuse it. Without them it talks only to Temporal.
   */
  settings?: SettingsOptions;
  /**
   * Give loads the search attributes `HBaseTable` and `HBaseLoadState`, which the namespace must
   * have registered as keywords.
   * @default false
   */
  searchAttributes?: boolean;
}

/** The HFiles to load, and how. */
export type BulkLoadRequest = Omit<BulkLoadInput, 'dryRun'>;
/** The files to import, and how. */
export type ImportRequest = Omit<ImportInput, 'dryRun'>;

/** Starts and watches loads that a worker with the plugin runs. */
export class BulkLoadClient extends BaseClient {
  /** The Temporal Schedules that start loads and imports. */
  readonly schedules: BulkLoadSchedules;
  private readonly closed: AbortController;
  private readonly cluster: Cluster | undefined;

  constructor(options: BulkLoadClientOptions) {
    const { client, taskQueue = DEFAULT_TASK_QUEUE, settings, searchAttributes } = options;
    const closed = new AbortController();
    setMaxListeners(0, closed.signal);
    super({ client, taskQueue, searchAttributes, signal: closed.signal, report: () => undefined });
    this.closed = closed;
    this.cluster = settings && new Cluster(loadSettings(settings));
    this.schedules = new Schedules(this.context, async (job) => {
      return (await identifyLoad(job, this.cluster, closed.signal)).input;
    });
  }

  /** Starts a load or an import, or attaches to it if it is running. One that is stuck is tried once more. */
  async start(request: BulkLoadRequest | ImportRequest): Promise<BulkLoadHandle> {
    return startLoad(this.context, await identifyLoad(request, this.cluster, this.closed.signal));
  }

  /** Starts a load and waits for it. */
  async load(request: BulkLoadRequest): Promise<BulkLoadResult> {
    return (await this.start(request)).result();
  }

  /** Starts an import and waits for it. */
  async import(request: ImportRequest): Promise<BulkLoadResult> {
    return (await this.start(request)).result();
  }

  /** Runs the checks and says what a load or an import would do, changing nothing. */
  async plan(request: BulkLoadRequest | ImportRequest): Promise<BulkLoadResult> {
    const load = await identifyLoad(request, this.cluster, this.closed.signal);
    return (await planLoad(this.context, load)).result();
  }

  /** Ends any waiting and closes the connections to the cluster. Loads go on, and the Temporal client stays open. */
  async close(): Promise<void> {
    this.closed.abort();
    await this.cluster?.close();
  }
}
