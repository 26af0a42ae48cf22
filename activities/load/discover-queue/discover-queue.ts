import type { Discovery } from '../../../contract/activities';
import { loadName, sourceName } from '../../../contract/load-name';
import type { BulkLoadInput } from '../../../contract/types';
import { BulkLoadError, hasCode } from '../../../lib/errors';
import type { Location } from '../../../lib/fs';
import { isLocalSpelling } from '../../../lib/fs/spelling';
import type { JobContext, StepContext } from '../../common/context';
import { discarded } from '../../common/job/finish-job';
import { openJob, queueOf } from '../../common/job/open-job';
import { NO_CHECKSUMS, repeatedResult } from '../../common/job/repeat';
import { ClaimInterrupted } from '../../common/refusals';
import { createTableFor } from '../../common/table/new-table';
import type { InputsRecord, LoadedReceipt } from '../../journal';
import { checkSource, type CheckedSource } from './check-source';
import { beginClaim, finishClaim } from './claim';
import { forecast } from './forecast';
import { assertQuotaRoom } from './quota-forecast';

/**
 * hbase.discoverQueue: finds out what there is to do for a source: finish an unfinished journal,
 * else check and claim the files that no receipt lists.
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

  async function claim(
    job: JobContext,
    record: InputsRecord,
    resumed: boolean,
  ): Promise<Discovery> {
    if (input.verify && !record.verify) record.notices.push(NO_CHECKSUMS);
    const queue = await queueOf(job, input, record.notices, record.inputs);
    await finishClaim(job, record, source).catch((error: unknown) => {
      // These two end the claim, or say that only a client can go on with it.
      if (!(error instanceof BulkLoadError) || hasCode(error, 'SourceChanged', 'InvalidInput'))
        throw error;
      throw new ClaimInterrupted(error, queue.load);
    });
    return { queue: { ...queue, resumed } };
  }

  return openJob<CheckedSource>(context, input, name, {
    async resume(job) {
      const record = await job.journal.inputs.require();
      if (!input.dryRun) return claim(job, record, source !== undefined);
      const notice = `An unfinished load of these files, in ${job.journal.dir}, would be finished first.`;
      return { result: await forecast(context, { record: { ...record, notices: [notice] } }) };
    },

    async check(checking) {
      const { history } = checking;
      const last = history.at(-1);
      if (!source && last?.receipt.outcome === 'discarded') throw discarded(last.journal);
      const found = source && (await checkSource(checking, input, source));
      return found ?? history.findLast(({ receipt }) => receipt.outcome === 'loaded');
    },

    async dryRun(found, loadDir) {
      const result = await forecast(context, found);
      await assertQuotaRoom(context, loadDir, source!, result);
      return result;
    },

    async begin(job, { record, newTable }) {
      if (newTable) record = await createTableFor(job, record, newTable);
      return (await beginClaim(job, record)) ? claim(job, record, false) : undefined;
    },

    repeat: (job, receipt) => repeatedResult(job, receipt as LoadedReceipt, input.verify),
  });
}
