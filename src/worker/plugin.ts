import { SimplePlugin } from '@temporalio/plugin';
import type { Worker, WorkerOptions } from '@temporalio/worker';
import { createActivities } from '../activities';
import type { Mapper } from '../cells/mapper';
import { Crew } from '../import/crew';
import type { AllowLists } from '../allow-lists';
import type { SettingsOptions } from '../settings';
import { ACTIVITY_PREFIX } from '../workflows/contract';
import { Clusters } from './clusters';

export interface HBaseBulkLoadPluginOptions {
  /**
   * The clusters that this worker can load into, by the name that a load gives as `cluster`.
   * @default one cluster, from `HBASE_CONF_DIR` and `HADOOP_CONF_DIR`
   */
  clusters?: Record<string, SettingsOptions>;
  /** By the name that an import gives as `mapper`. Every worker on a task queue needs the same. */
  mappers?: Record<string, Mapper>;
  /** What workflows may do with this worker's identity. They hold for each of its clusters. */
  allow?: AllowLists;
}

/**
 * Adds the bulk load activities to a worker. A worker with workflows of its own must also
 * `export * from 'temporal-hbase-bulkload/workflows'` in its workflow module.
 */
export class HBaseBulkLoadPlugin extends SimplePlugin {
  private readonly settings: Record<string, SettingsOptions>;
  private readonly allow: AllowLists;
  private readonly crew: Crew;
  private clusters: Clusters | undefined;
  private runningWorkers = 0;

  constructor({
    clusters = { default: {} },
    mappers = {},
    allow = {},
  }: HBaseBulkLoadPluginOptions = {}) {
    super({ name: 'temporal-hbase-bulkload' });
    this.settings = clusters;
    this.allow = allow;
    this.crew = new Crew(mappers);
  }

  override configureWorker(options: WorkerOptions): WorkerOptions {
    // Not in the constructor, which also runs where workflows are only being bundled.
    const clusters = (this.clusters ??= new Clusters(this.settings, this.allow));
    const activities = Object.entries(
      createActivities((name) => clusters.get(name), this.crew),
    ).map(([name, activity]): [string, unknown] => [ACTIVITY_PREFIX + name, activity]);
    const hasWorkflows =
      options.workflowsPath !== undefined || options.workflowBundle !== undefined;
    return {
      ...options,
      activities: { ...options.activities, ...Object.fromEntries(activities) },
      ...(!hasWorkflows && { workflowsPath: require.resolve('../workflows') }),
    };
  }

  override async runWorker(worker: Worker, next: (worker: Worker) => Promise<void>): Promise<void> {
    this.runningWorkers++;
    try {
      await next(worker);
    } finally {
      if (--this.runningWorkers === 0) {
        await this.clusters?.close();
        await this.crew.close();
      }
    }
  }
}
