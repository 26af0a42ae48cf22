import { BulkLoadError } from '../../lib/errors';
import { HBaseClient, type HBase } from '../../lib/hbase';
import { FileSystems, type WritableFileSystem } from '../../lib/fs';
import type { Settings } from '../../lib/settings';
import type { AllowLists } from '../../contract/allow-lists';
import type { Throttle } from '../../lib/throttle';

/** The connections to one cluster. They open on first use. */
export class Cluster {
  private knownId: string | undefined;

  /** @param allow present in a worker, which takes its paths from others */
  constructor(
    readonly settings: Settings,
    readonly allow?: AllowLists,
    readonly fileSystems = new FileSystems(settings, {
      allowedHosts: allow && (allow.hosts ?? []),
    }),
    readonly hbase: HBase = new HBaseClient(settings),
  ) {}

  /** The HDFS that HBase stores its tables on, or a standalone HBase's disk. */
  get hdfs(): WritableFileSystem {
    return this.fileSystems.hbase;
  }

  get user(): string {
    return this.settings.user;
  }

  /** HBase's own ID, which is the same however the settings spell the servers. */
  async id(signal: AbortSignal): Promise<string> {
    return (this.knownId ??= await this.hbase.clusterId(signal));
  }

  async assertIs(expectedId: string | undefined, signal: AbortSignal): Promise<void> {
    const id = await this.id(signal);
    if (expectedId === undefined || expectedId === id) return;
    throw new BulkLoadError('WrongCluster', {
      subject: `cluster ${expectedId}`,
      reason: `the load is meant for it, but the worker's settings lead to cluster ${id}`,
      remedy: "Choose the right worker with --task-queue, or the worker's cluster with --cluster.",
    });
  }

  close(): Promise<void> {
    this.hbase.close();
    return this.fileSystems.close();
  }
}

/** What every step of a load runs with. */
export interface StepContext {
  cluster: Cluster;
  signal: AbortSignal;
  /** Tells whoever is watching what the step is doing now. */
  report(text: string): void;
  /** Paces what the step writes. */
  throttle?: Throttle;
}

/** How many small HDFS calls one step has in flight. */
export const SMALL_CALLS = { concurrency: 8 };
