import type { IdentifiedLoad } from '../../client/identify';
import type { BulkLoadHandle } from '../../client/types';
import type { Cluster } from '../../activities/common/cluster';
import type { AnyInput } from '../../contract/activities';
import { DEFAULT_TASK_QUEUE } from '../../contract/names';
import type { BulkLoadResult } from '../../contract/types';
import { loadMappers } from '../mappers';
import { columns, Interrupted, tell } from '../output/output';
import { assertSameQueue, ownQueue, Session, type SessionOptions } from './session';
import type { Temporal } from '../temporal/connect';

interface LoadRunOptions extends SessionOptions {
  input: AnyInput;
  taskQueue?: string;
  detach?: boolean;
  searchAttributes?: boolean;
}

const ATTACHED = 'This load was started before and has not finished; joining it.';
const ATTACHED_AND_LEAVING =
  'This load was started before and has not finished. Files added since it began wait for the next load.';

/** One command's part in a load, from finding the cluster to the result. */
export class LoadRun {
  /** Known once the cluster has been reached. */
  id: string | undefined;
  started = false;
  private readonly session: Session;
  private cluster: Cluster | undefined;

  constructor(private readonly options: LoadRunOptions) {
    this.session = new Session(options);
  }

  /** No result means that the load was started and left running. */
  async run(): Promise<BulkLoadResult | undefined> {
    try {
      return await this.session.run(() => this.load());
    } catch (error) {
      if (error instanceof Interrupted && this.started) error.message += this.howToContinue();
      throw error;
    } finally {
      await this.cluster?.close();
    }
  }

  private async load(): Promise<BulkLoadResult | undefined> {
    const { session } = this;
    const { configured, detach, searchAttributes, input } = this.options;
    const [load, temporal, { planLoad, startLoad }] = await Promise.all([
      session.slowly('ZooKeeper, HBase or HDFS', this.identify()),
      session.temporal,
      this.preload(),
    ]);
    const taskQueue =
      this.options.taskQueue ??
      (configured ? DEFAULT_TASK_QUEUE : ownQueue(load.id, this.cluster!.user));
    this.introduce(load, temporal);

    const context = { ...(await session.context(taskQueue)), searchAttributes };
    const display = await session.display();
    await session.serve(taskQueue, input.cluster, input.concurrency);
    const mappers = await loadMappers(this.options.mappers);
    const handle = await (input.dryRun ? planLoad : startLoad)({ ...context, mappers }, load);
    this.started = true;
    if (handle.attached) display.sayOnce(detach ? ATTACHED_AND_LEAVING : ATTACHED);
    if (detach) return undefined;
    if (handle.attached && !configured) {
      const described = await context.client.workflow.getHandle(handle.id).describe();
      assertSameQueue(handle.id, described.taskQueue, taskQueue);
    }

    const result = await awaitResult(session, handle);
    if (configured && result.user !== this.cluster?.user && result.outcome !== 'already-loaded') {
      display.sayOnce(`Note: the worker acted as user ${result.user}.`);
    }
    return result;
  }

  private async identify(): Promise<IdentifiedLoad> {
    const { input, settings, configured } = this.options;
    const [{ Cluster }, { hasSettings, loadSettings }, { identifyLoad }] = await Promise.all([
      import('../../activities/common/cluster.js'),
      import('../../lib/settings/index.js'),
      import('../../client/identify.js'),
    ]);
    if (!configured || hasSettings(settings)) this.cluster = new Cluster(loadSettings(settings));
    const load = await identifyLoad(input, this.cluster, this.session.signal);
    this.id = load.id;
    return load;
  }

  private async preload(): Promise<typeof import('../../client/start.js')> {
    const starting = await import('../../client/start.js');
    if (!this.options.configured) await import('../../worker/standalone.js');
    return starting;
  }

  private introduce({ id, input }: IdentifiedLoad, temporal: Temporal): void {
    const { cluster } = this;
    const root = cluster?.settings.get('hbase.rootdir');
    const names = [input.cluster, input.clusterId, root].filter((name) => name !== undefined);
    const user = cluster?.user ?? "the worker's";
    const rows = [
      ['Load:', id],
      ['Cluster:', names.join(', ') || "the worker's"],
      [
        'User:',
        cluster && this.options.configured ? `${user} here; the worker acts as its own` : user,
      ],
      ['Temporal:', temporal.description],
    ];
    tell(columns(rows).join('\n'));
  }

  private howToContinue(): string {
    return this.options.configured
      ? '. The load goes on; run the same command to wait for it again.'
      : '. The load is not cancelled; run the same command to continue it.';
  }
}

export async function awaitResult(
  session: Session,
  handle: BulkLoadHandle,
): Promise<BulkLoadResult> {
  const result = await session.watch(handle.id, handle.result());
  const display = await session.display();
  for (const notice of result.notices) display.sayOnce(`Note: ${notice}`);
  return result;
}
