import { Client, Connection, type ClientOptions, type ConnectionOptions } from '@temporalio/client';
import type { AnyInput } from '../contract/activities';
import { DEFAULT_TASK_QUEUE } from '../contract/names';
import type { SettingsOptions } from '../lib/settings';
import { BaseClient } from './base-client';
import { findLoad } from './describe';
import { recentLoads, stuckTables, type Listed } from './listing';
import { Schedules } from './schedules';
import { planLoad, startLoad, type LoadToStart } from './start';
import { hasPoller } from './status';
import type {
  BulkLoadHandle,
  BulkLoadSchedules,
  ClientContext,
  ScheduleListing,
  ScheduleTimes,
} from './types';
import { unreachable } from './wording';

export interface FoundJob {
  taskQueue: string;
  input?: AnyInput;
  /** It was cancelled before it had a journal, so some of its files may be in the source still. */
  wasClaiming: boolean;
}

/** The command's only way to Temporal: a client with what the package does not export. */
export class CommandClient extends BaseClient {
  static async connect(to: ConnectionOptions, options: ClientOptions): Promise<CommandClient> {
    const connection = await Connection.connect(to).catch((cause: unknown) => {
      throw unreachable(to.address, cause);
    });
    return new CommandClient({
      client: new Client({ ...options, connection }),
      taskQueue: DEFAULT_TASK_QUEUE,
      signal: new AbortController().signal,
      report: () => undefined,
    });
  }

  /** A command learns its task queue only from the job. */
  configure(changes: Partial<ClientContext>): void {
    Object.assign(this.context, changes);
  }

  /** The command identifies the job itself, while the embedded Temporal is still starting. */
  start(load: LoadToStart): Promise<BulkLoadHandle> {
    return (load.input.dryRun ? planLoad : startLoad)(this.context, load);
  }

  async find(id: string): Promise<FoundJob | undefined> {
    const load = await findLoad(this.context.client, id);
    if (!load) return undefined;
    const wasClaiming = load.status.name === 'CANCELLED' && !load.memo.journalDir;
    return { taskQueue: load.taskQueue, input: load.memo.input, wasClaiming };
  }

  list(limit: number): Promise<Listed[]> {
    return recentLoads(this.context.client, limit);
  }

  get schedules(): Omit<BulkLoadSchedules, 'create'> {
    return new Schedules(this.context, (job) => Promise.resolve(job));
  }

  /** With a cluster's settings, the runs are for that cluster alone. */
  async schedule(
    id: string,
    job: AnyInput,
    times: ScheduleTimes,
    settings: SettingsOptions,
  ): Promise<ScheduleListing> {
    const [{ Cluster }, { hasSettings, loadSettings }, { identifyLoad }] = await Promise.all([
      import('../activities/common/cluster.js'),
      import('../lib/settings/index.js'),
      import('./identify.js'),
    ]);
    const cluster = hasSettings(settings) ? new Cluster(loadSettings(settings)) : undefined;
    const identify = async (one: AnyInput): Promise<AnyInput> =>
      (await identifyLoad(one, cluster, this.context.signal)).input;
    return new Schedules(this.context, identify)
      .create(id, job, times)
      .finally(() => cluster?.close());
  }

  /** The table of each load that is stuck on this task queue. */
  stuckTables(taskQueue: string): Promise<string[]> {
    return stuckTables(this.context.client, taskQueue);
  }

  hasPoller(taskQueue: string): Promise<boolean> {
    return hasPoller(this.context.client, taskQueue);
  }
}
