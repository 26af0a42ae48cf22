// One command's part in a load or an import, from finding the cluster to printing the result.
import type { Cluster } from '../../activities/common/cluster';
import type { IdentifiedLoad } from '../../client/identify';
import type { AnyInput } from '../../contract/activities';
import { DEFAULT_TASK_QUEUE } from '../../contract/names';
import type { BulkLoadResult } from '../../contract/types';
import { invalidInput } from '../../lib/errors';
import { loadMappers } from '../mappers';
import { settingsOptions, type Flags } from '../options/flags';
import { columns, Interrupted, printResult, reportError, tell } from '../output/output';
import { renderResult } from '../output/render';
import { configuredTemporal } from '../temporal/settings';
import { assertSameQueue, ownQueue, Session, type SessionOptions } from './session';

const ATTACHED = 'This load was started before and has not finished; joining it.';
const ATTACHED_AND_LEAVING =
  'This load was started before and has not finished. Files added since it began wait for the next load.';

export interface StartFlags extends Flags {
  job?: string;
  detach?: boolean;
  searchAttributes?: boolean;
}

/** Returns the exit code. */
export async function runJob(input: AnyInput, flags: StartFlags): Promise<number> {
  const { detach, searchAttributes, json } = flags;
  const configured = configuredTemporal(flags);
  if (detach && input.dryRun) {
    throw invalidInput('--detach', 'a dry run starts nothing', 'Leave one of them out.');
  }
  if (detach && !configured) {
    const reason = 'the embedded Temporal and its worker end with this command';
    const remedy = 'Set TEMPORAL_ADDRESS and run hbase-bulkload worker, or leave it out.';
    throw invalidInput('--detach', reason, remedy);
  }
  if (searchAttributes && !configured) {
    const reason = 'the embedded Temporal has none registered';
    throw invalidInput('--search-attributes', reason, 'Set TEMPORAL_ADDRESS, or leave it out.');
  }
  const job = new JobRun(input, { ...flags, configured });
  try {
    const result = await job.run();
    const { id } = job;
    if (!result) return printResult(json, { id, outcome: 'started' }, id!);
    return printResult(json, { id, ...result }, renderResult(result, id));
  } catch (error) {
    return reportError(error, json, job);
  }
}

export class JobRun {
  id: string | undefined;
  started = false;
  private cluster: Cluster | undefined;

  constructor(
    private readonly input: AnyInput,
    private readonly options: SessionOptions & StartFlags,
  ) {}

  /** No result means that the job was started and left running. */
  async run(): Promise<BulkLoadResult | undefined> {
    try {
      return await Session.run(this.options, (session) => this.startAndWait(session));
    } catch (error) {
      if (error instanceof Interrupted && this.started) {
        error.message += this.options.configured
          ? '. The load goes on; run the same command to wait for it again.'
          : '. The load is not cancelled; run the same command to continue it.';
      }
      throw error;
    } finally {
      await this.cluster?.close();
    }
  }

  private async startAndWait(session: Session): Promise<BulkLoadResult | undefined> {
    const { configured, detach, searchAttributes } = this.options;
    const [load, temporal] = await Promise.all([
      session.slowly('ZooKeeper, HBase or HDFS', this.identify(session.signal)),
      session.temporal,
      // This code loads while the servers answer.
      import('../../client/command-client.js'),
      configured ? undefined : import('../../worker/standalone.js'),
    ]);
    const taskQueue =
      this.options.taskQueue ??
      (configured ? DEFAULT_TASK_QUEUE : ownQueue(load.id, this.cluster!.user));
    this.introduce(load, temporal.description);

    const client = await session.client();
    client.configure({ taskQueue, searchAttributes });
    await session.serve(taskQueue, this.input.cluster, this.input.concurrency);
    const handle = await client.start({
      ...load,
      mappers: await loadMappers(this.options.mappers),
    });
    this.started = true;
    if (handle.attached) session.display.sayOnce(detach ? ATTACHED_AND_LEAVING : ATTACHED);
    if (detach) return undefined;
    const joined = handle.attached && !configured && (await client.find(handle.id));
    if (joined) assertSameQueue(handle.id, joined.taskQueue, taskQueue);

    const result = await session.result(handle);
    if (configured && result.user !== this.cluster?.user && result.outcome !== 'already-loaded') {
      session.display.sayOnce(`Note: the worker acted as user ${result.user}.`);
    }
    return result;
  }

  private async identify(signal: AbortSignal): Promise<IdentifiedLoad> {
    const [{ Cluster }, { hasSettings, loadSettings }, { identifyLoad }] = await Promise.all([
      import('../../activities/common/cluster.js'),
      import('../../lib/settings/index.js'),
      import('../../client/identify.js'),
    ]);
    const settings = settingsOptions(this.options);
    if (!this.options.configured || hasSettings(settings)) {
      this.cluster = new Cluster(loadSettings(settings));
    }
    const load = await identifyLoad(this.input, this.cluster, signal);
    this.id = load.id;
    return load;
  }

  private introduce({ id, input }: IdentifiedLoad, temporal: string): void {
    const { cluster } = this;
    const root = cluster?.settings.get('hbase.rootdir');
    const names = [input.cluster, input.clusterId, root].filter((name) => name !== undefined);
    const aside = this.options.configured ? ' here; the worker acts as its own' : '';
    const rows = [
      ['Load:', id],
      ['Cluster:', names.join(', ') || "the worker's"],
      ['User:', cluster ? cluster.user + aside : "the worker's"],
      ['Temporal:', temporal],
    ];
    tell(columns(rows).join('\n'));
  }
}
