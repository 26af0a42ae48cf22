import { setMaxListeners } from 'node:events';
import type { Client } from '@temporalio/client';
import { Cluster } from '../activities/common/cluster';
import { loadSettings, type SettingsOptions } from '../lib/settings';
import type { AnyInput } from '../contract/activities';
import { DEFAULT_TASK_QUEUE } from '../contract/names';
import type {
  BulkLoadInput,
  BulkLoadResult,
  Cancellation,
  ImportInput,
  LoadLimits,
  RetryOptions,
  Verification,
} from '../contract/types';
import { cancelLoad, verifyLoad } from './maintenance';
import { identifyLoad, type IdentifiedLoad } from './identify';
import { planLoad, startLoad, type StartContext } from './start';
import { loadStatus } from './status';
import { continueLoad, pauseLoad, tuneLoad } from './steer';
import type { BulkLoadHandle, BulkLoadStatus, CancelOptions, Whereabouts } from './types';

export interface BulkLoadClientOptions {
  client: Client;
  /** @default 'hbase-bulkload' */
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

export type BulkLoadRequest = Omit<BulkLoadInput, 'dryRun'>;
export type ImportRequest = Omit<ImportInput, 'dryRun'>;

/** Starts and watches loads that a worker with the plugin runs. */
export class BulkLoadClient {
  private readonly closed = new AbortController();
  private readonly cluster: Cluster | undefined;
  private readonly context: StartContext;

  constructor({
    client,
    taskQueue = DEFAULT_TASK_QUEUE,
    settings,
    searchAttributes,
  }: BulkLoadClientOptions) {
    const { signal } = this.closed;
    setMaxListeners(0, signal);
    this.cluster = settings && new Cluster(loadSettings(settings));
    this.context = { client, taskQueue, searchAttributes, signal, report: () => undefined };
  }

  /** Starts a load or an import, or attaches to it if it is running. One that is stuck is tried once more. */
  async start(request: BulkLoadRequest | ImportRequest): Promise<BulkLoadHandle> {
    return startLoad(this.context, await this.identify(request));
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
    return (await planLoad(this.context, await this.identify(request))).result();
  }

  status(id: string): Promise<BulkLoadStatus> {
    return loadStatus(this.context.client, id);
  }

  /** Lets the running activities end, and starts no more. */
  pause(id: string): Promise<void> {
    return pauseLoad(this.context.client, id);
  }

  /** Lifts a pause. */
  resume(id: string): Promise<BulkLoadHandle> {
    return continueLoad(this.context, id, 'resume');
  }

  /** Tries a stuck load again, or starts a failed or cancelled one again. A pause stays. */
  retry(id: string, options: RetryOptions = {}): Promise<BulkLoadHandle> {
    return continueLoad(this.context, id, 'retry', options);
  }

  /** Changes the limits of a running load, from its next activity on. */
  tune(id: string, limits: LoadLimits): Promise<void> {
    return tuneLoad(this.context.client, id, limits);
  }

  /** Stops a load, and waits until its calls are fenced. What is in the table stays. */
  cancel(id: string, options: CancelOptions = {}): Promise<Cancellation> {
    return cancelLoad(this.context, id, options);
  }

  /** Reads a finished load's sample cells back, and throws `VerifyFailed` if one is missing. */
  verify(id: string, location: Whereabouts = {}): Promise<Verification> {
    return verifyLoad(this.context, id, location);
  }

  /** Ends any waiting and closes the connections to the cluster. Loads go on, and the Temporal client stays open. */
  async close(): Promise<void> {
    this.closed.abort();
    await this.cluster?.close();
  }

  private identify(request: AnyInput): Promise<IdentifiedLoad> {
    return identifyLoad(request, this.cluster, this.closed.signal);
  }
}
