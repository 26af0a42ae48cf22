import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import pMap from 'p-map';
import type { Discovery } from '../../../contract/activities';
import { importName, sourceName } from '../../../contract/load-name';
import type { BulkLoadResult, ImportInput } from '../../../contract/types';
import type { Location } from '../../../lib/fs';
import { isLocalSpelling } from '../../../lib/fs/spelling';
import { Throttle } from '../../../lib/throttle';
import { SMALL_CALLS, type StepContext } from '../../common/cluster';
import { claimJob } from '../../common/job/claim-job';
import { discarded } from '../../common/job/finish-job';
import { openJob, type JobKind, type FinishedRun, queueOf } from '../../common/job/open-job';
import { NO_CHECKSUMS, repeatedResult } from '../../common/job/repeat';
import { createLoadDir } from '../../common/work-dir/work-dir';
import { Journal, type ImportPlan } from '../../journal';
import { isHandedOver, unlessOvertaken } from '../hand-over';
import { assertSameVersion, versionOf, type KnownMapper } from '../mapper-version';
import { plannedResult, writtenResult } from '../results';
import { checkInputs } from './check-inputs';
import { comparedNotices } from './imported-before';
import { assertUploadsCurrent, uploadLocalFiles } from './upload';

interface PlanOptions {
  /** Only for a client. A worker imports the local files that one has uploaded. */
  mayReadDisk?: boolean;
  /** The input's. Absent for a client whose workers run elsewhere. */
  mapper?: KnownMapper;
}

/**
 * Finds out what there is to do for some inputs: finish an unfinished journal, else check the
 * files that no earlier run has imported and begin a journal for them.
 */
export async function planImport(
  context: StepContext,
  input: ImportInput,
  { mayReadDisk = false, mapper }: PlanOptions = {},
): Promise<Discovery> {
  const { cluster, signal } = context;
  await cluster.assertIs(input.clusterId, signal);
  const resolve = (spelling: string): Promise<Location> =>
    cluster.fileSystems.resolve(spelling, signal);
  const locations = await pMap(
    input.inputs,
    (spelling) => (isLocalSpelling(spelling) && !mayReadDisk ? undefined : resolve(spelling)),
    SMALL_CALLS,
  );
  const output = input.output === undefined ? undefined : await resolve(input.output);
  const name = importName(await cluster.id(signal), {
    ...input,
    inputs: locations.map((location, i) => (location ? sourceName(location) : input.inputs[i]!)),
    output: output && sourceName(output),
  });
  const isReadable = locations.every(
    (l) => l !== undefined && (mayReadDisk || l.fs.capabilities.shared),
  );
  const throttle = Throttle.at(1e6 * (input.maxMegabytesPerSecond ?? 0));
  const readable = isReadable ? (locations as Location[]) : undefined;
  const job = new Import({ ...context, throttle }, input, readable, output, mapper);
  return openJob(context, input, name, job);
}

class Import implements JobKind<ImportPlan> {
  constructor(
    private readonly context: StepContext,
    private readonly input: ImportInput,
    /** Absent where the inputs cannot be read. */
    private readonly locations: Location[] | undefined,
    private readonly output: Location | undefined,
    private readonly mapper: KnownMapper | undefined,
  ) {}

  async resume(journal: Journal): Promise<Discovery | undefined> {
    const { context, input, locations, mapper } = this;
    const plan = await journal.plan.require();
    if (input.dryRun) {
      const notice = `An unfinished import of these files, in ${journal.dir}, would be finished first.`;
      return { result: plannedResult({ ...plan, notices: [notice] }) };
    }
    const claim = await journal.claim.read();
    if (claim && claim.problems.length > 0) {
      await claimJob(context, journal, () => claim);
      return undefined;
    }
    if (!claim && locations) await assertUploadsCurrent(context, journal, plan.files);
    if (!claim && mapper) {
      const rules = await unlessOvertaken(context, journal, () =>
        journal.importLog.rules.publish({ ...plan.rules, mapperVersion: versionOf(mapper) }),
      );
      if (rules) assertSameVersion(journal.dir, rules, mapper);
    }
    if (input.verify && !plan.verify) plan.notices.push(NO_CHECKSUMS);
    if ((input.maxBadRows ?? 0) !== plan.rules.maxBadRows) {
      plan.notices.push(
        `This import began with --max-bad-rows ${plan.rules.maxBadRows}, which still holds.`,
      );
    }
    return this.queue(journal, plan, locations !== undefined);
  }

  async check(
    loadDir: string,
    history: FinishedRun[],
  ): Promise<ImportPlan | FinishedRun | undefined> {
    const { context, input, locations, output, mapper } = this;
    if (!locations) return history.at(-1);
    return checkInputs(context, { input, locations, output, loadDir, history, mapper });
  }

  readonly dryRun = plannedResult;

  async begin(journal: Journal, found: ImportPlan): Promise<Discovery | undefined> {
    const { cluster, signal } = this.context;
    await createLoadDir(this.context, posix.dirname(journal.dir));
    await cluster.hdfs.mkdirs(journal.importLog.dir, 0o700, signal);
    const folder = `import/uploads-${randomUUID()}`;
    const plan = {
      ...found,
      files: await uploadLocalFiles(this.context, journal, folder, found.files),
    };
    if ((await journal.plan.publish(plan)) === plan) return this.queue(journal, plan, false);
    await cluster.hdfs.remove(journal.locate(folder), signal);
    return undefined;
  }

  async repeat({ journal, receipt }: FinishedRun): Promise<BulkLoadResult> {
    const { context, input } = this;
    const compared = comparedNotices(input, this.locations && this.mapper);
    if (receipt.outcome === 'loaded') {
      const result = await repeatedResult(context, journal, receipt, input.verify);
      return { ...result, notices: [...result.notices, ...compared] };
    }
    if (receipt.outcome === 'written') {
      const notice = `Nothing to do: these files were written at ${receipt.finishedAt}.`;
      const result = writtenResult(journal, await journal.inputs.require(), receipt);
      return { ...result, notices: [notice, ...compared] };
    }
    // For an abandoned journal this throws the reason.
    await isHandedOver(context, journal);
    throw discarded(journal);
  }

  private async queue(journal: Journal, plan: ImportPlan, resumed: boolean): Promise<Discovery> {
    const queue = await queueOf(this.context, this.input, journal, plan, plan.files);
    return { queue: { ...queue, resumed, isText: true } };
  }
}
