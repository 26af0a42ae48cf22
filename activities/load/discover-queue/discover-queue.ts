import pMap from 'p-map';
import { BulkLoadError, hasCode } from '../../../lib/errors';
import type { Region } from '../../../lib/hbase';
import type { Location } from '../../../lib/fs';
import { isLocalSpelling } from '../../../lib/fs/spelling';
import { Journal, type InputsRecord } from '../../journal';
import { loadName, sourceName } from '../../../contract/load-name';
import type { Discovery } from '../../../contract/activities';
import type { BulkLoadInput, BulkLoadResult } from '../../../contract/types';
import { beginClaim, finishClaim } from './claim';
import { SMALL_CALLS, type StepContext } from '../../common/cluster';
import { maxFilesPerStore } from '../group-or-split/grouping';
import { createTableFor } from '../../common/table/new-table';
import { queueOf } from '../../common/job/queue';
import { assertQuotaRoom } from './quota-forecast';
import { cleanUp } from '../finish/write-receipt';
import { ClaimInterrupted } from '../../common/refusals';
import { NO_CHECKSUMS, repeatedResult } from '../../common/job/repeat';
import { planOf } from '../../common/job/results';
import { discarded } from '../group-or-split/group-or-split';
import { checkSource, type CheckedSource } from './check-source';
import { Throttle } from '../../../lib/throttle';
import { resolveLoadDir } from '../../common/work-dir/work-dir';

/**
 * Finds out what there is to do for a source: finish an unfinished journal, else check and claim
 * the files that no receipt lists.
 *
 * @param local the source, if it is on the caller's own disk. A worker never reads its disk for a
 * workflow; it only loads what a client has claimed this way.
 */
export async function discoverQueue(
  context: StepContext,
  input: BulkLoadInput,
  local?: Location,
): Promise<Discovery> {
  const { cluster, signal } = context;
  await cluster.assertIs(input.clusterId, signal);
  const source = isLocalSpelling(input.source)
    ? local
    : await cluster.fileSystems.resolve(input.source, signal);
  const clusterId = await cluster.id(signal);
  const name = loadName({
    ...input,
    cluster: clusterId,
    source: source ? sourceName(source) : input.source,
  });
  const loadDir = await resolveLoadDir(context, input.workDir, name);
  const throttle = Throttle.at(1e6 * (input.maxMegabytesPerSecond ?? 0));
  const discoverer = new Discoverer({ ...context, throttle }, input, source, loadDir);
  for (;;) {
    const discovery = await discoverer.discover();
    if (discovery) return discovery;
  }
}

class Discoverer {
  constructor(
    private readonly context: StepContext,
    private readonly input: BulkLoadInput,
    private readonly source: Location | undefined,
    private readonly loadDir: string,
  ) {}

  /** `undefined` if a rival run began a journal meanwhile, which calls for another look. */
  async discover(): Promise<Discovery | undefined> {
    const { context, input, source, loadDir } = this;
    const { begun, next } = await Journal.list(context.cluster.hdfs, loadDir, context.signal);
    const all = await pMap(begun, (journal) => journal.receipt.read(), SMALL_CALLS);
    const [last, lastReceipt] = [begun.at(-1), all.at(-1)];
    if (last && !lastReceipt) return this.resume(last);
    if (last && lastReceipt && !input.dryRun) await cleanUp(context, last, lastReceipt);

    const receipts = all.filter((receipt) => receipt?.outcome === 'loaded');
    if (last && lastReceipt?.outcome === 'discarded' && !source) throw discarded(last);
    const history = { receipts, discarded: all.filter((r) => r?.outcome === 'discarded') };
    let found: CheckedSource | undefined;
    try {
      found = source && (await checkSource(context, { input, source, loadDir, ...history }));
    } catch (error) {
      // The rival's claim is what made the files vanish.
      if (hasCode(error, 'ChecksFailed', 'NoFiles') && (await next.inputs.read())) return undefined;
      throw error;
    }
    if (found && !input.dryRun) return this.begin(next, found);
    if (found) {
      const result = await this.plan(found);
      await assertQuotaRoom(context, loadDir, source!, result);
      return { result };
    }
    if (await next.inputs.read()) return undefined;

    const receipt = receipts.at(-1);
    if (!receipt) throw notUploaded(input.source);
    const journal = begun[all.indexOf(receipt)]!;
    return { result: await repeatedResult(context, journal, receipt, input.verify) };
  }

  private async resume(journal: Journal): Promise<Discovery> {
    const record = await journal.inputs.require();
    if (!this.input.dryRun) return this.claim(journal, record, true);
    const notice = `An unfinished load of these files, in ${journal.dir}, would be finished first.`;
    return { result: await this.plan({ record: { ...record, notices: [notice] } }) };
  }

  private async begin(
    journal: Journal,
    { record, newTable }: CheckedSource,
  ): Promise<Discovery | undefined> {
    if (newTable) record = await createTableFor(this.context, record, newTable);
    if (!(await beginClaim(this.context, journal, record))) return undefined;
    return this.claim(journal, record, false);
  }

  private async claim(
    journal: Journal,
    record: InputsRecord,
    resumed: boolean,
  ): Promise<Discovery> {
    if (this.input.verify && !record.verify) record.notices.push(NO_CHECKSUMS);
    const queue = await queueOf(this.context, this.input, journal, record, record.inputs);
    try {
      await finishClaim(this.context, journal, record, this.source);
    } catch (error) {
      // These two end the claim, or say that only a client can go on with it.
      if (!(error instanceof BulkLoadError) || hasCode(error, 'SourceChanged', 'InvalidInput'))
        throw error;
      throw new ClaimInterrupted(error, queue.load);
    }
    return { queue: { ...queue, resumed: resumed && this.source !== undefined } };
  }

  private async plan({ record, newTable }: CheckedSource): Promise<BulkLoadResult> {
    const { cluster, signal } = this.context;
    const regions = newTable
      ? regionsBetween(newTable.splitKeys)
      : await cluster.hbase.regions(record.table, signal);
    return planOf(record, regions, maxFilesPerStore(cluster.settings));
  }
}

function regionsBetween(splitKeys: string[]): Region[] {
  return ['', ...splitKeys].map((startKey, index) => ({
    name: '',
    encodedName: '',
    startKey,
    endKey: splitKeys[index] ?? '',
  }));
}

export function notUploaded(source: string): BulkLoadError {
  return new BulkLoadError('InvalidInput', {
    subject: source,
    reason: 'a worker does not read local files, and no client has uploaded these',
    remedy: 'Start the load with the command or with a client that has cluster settings.',
  });
}
