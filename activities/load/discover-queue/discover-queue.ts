import type { Discovery } from '../../../contract/activities';
import { loadName, sourceName } from '../../../contract/load-name';
import type { BulkLoadInput, BulkLoadResult } from '../../../contract/types';
import { BulkLoadError, hasCode } from '../../../lib/errors';
import type { Location } from '../../../lib/fs';
import { isLocalSpelling } from '../../../lib/fs/spelling';
import { Throttle } from '../../../lib/throttle';
import { type StepContext } from '../../common/cluster';
import { discarded } from '../../common/job/finish-job';
import { openJob, type JobKind, type FinishedRun, queueOf } from '../../common/job/open-job';
import { NO_CHECKSUMS, repeatedResult } from '../../common/job/repeat';
import { ClaimInterrupted } from '../../common/refusals';
import { createTableFor } from '../../common/table/new-table';
import { Journal, type InputsRecord, type LoadedReceipt } from '../../journal';
import { checkSource, type CheckedSource } from './check-source';
import { beginClaim, finishClaim } from './claim';
import { forecast } from './forecast';
import { assertQuotaRoom } from './quota-forecast';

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
  const throttle = Throttle.at(1e6 * (input.maxMegabytesPerSecond ?? 0));
  return openJob(context, input, name, new Load({ ...context, throttle }, input, source));
}

class Load implements JobKind<CheckedSource> {
  constructor(
    private readonly context: StepContext,
    private readonly input: BulkLoadInput,
    /** Absent where the source cannot be read. */
    private readonly source: Location | undefined,
  ) {}

  async resume(journal: Journal): Promise<Discovery> {
    const record = await journal.inputs.require();
    if (!this.input.dryRun) return this.claim(journal, record, this.source !== undefined);
    const notice = `An unfinished load of these files, in ${journal.dir}, would be finished first.`;
    return { result: await forecast(this.context, { record: { ...record, notices: [notice] } }) };
  }

  async check(
    loadDir: string,
    history: FinishedRun[],
  ): Promise<CheckedSource | FinishedRun | undefined> {
    const { context, input, source } = this;
    const last = history.at(-1);
    if (!source && last?.receipt.outcome === 'discarded') throw discarded(last.journal);
    const all = history.map(({ receipt }) => receipt);
    const earlier = {
      receipts: all.filter((receipt) => receipt.outcome === 'loaded'),
      discarded: all.filter((receipt) => receipt.outcome === 'discarded'),
    };
    const found = source && (await checkSource(context, { input, source, loadDir, ...earlier }));
    return found ?? history.findLast(({ receipt }) => receipt.outcome === 'loaded');
  }

  async dryRun(found: CheckedSource, loadDir: string): Promise<BulkLoadResult> {
    const result = await forecast(this.context, found);
    await assertQuotaRoom(this.context, loadDir, this.source!, result);
    return result;
  }

  async begin(
    journal: Journal,
    { record, newTable }: CheckedSource,
  ): Promise<Discovery | undefined> {
    if (newTable) record = await createTableFor(this.context, record, newTable);
    if (!(await beginClaim(this.context, journal, record))) return undefined;
    return this.claim(journal, record, false);
  }

  repeat({ journal, receipt }: FinishedRun): Promise<BulkLoadResult> {
    return repeatedResult(this.context, journal, receipt as LoadedReceipt, this.input.verify);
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
    return { queue: { ...queue, resumed } };
  }
}
