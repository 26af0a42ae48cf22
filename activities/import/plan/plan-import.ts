import { randomUUID } from 'node:crypto';
import pMap from 'p-map';
import { hasCode } from '../../../lib/errors';
import type { Location } from '../../../lib/fs';
import { isLocalSpelling } from '../../../lib/fs/spelling';
import { Journal, type ImportPlan } from '../../journal';
import { importName, sourceName } from '../../../contract/load-name';
import { abandon } from '../../load/discover-queue/claim';
import { SMALL_CALLS, type StepContext } from '../../common/cluster';
import { notUploaded } from '../../load/discover-queue/discover-queue';
import { queueOf } from '../../common/job/queue';
import { cleanUp } from '../../load/finish/write-receipt';
import { NO_CHECKSUMS, repeatedResult } from '../../common/job/repeat';
import { discarded } from '../../load/group-or-split/group-or-split';
import { Throttle } from '../../../lib/throttle';
import { createLoadDir, resolveLoadDir } from '../../common/work-dir/work-dir';
import type { Discovery } from '../../../contract/activities';
import { sourceOf } from '../../../contract/names';
import type { ImportInput } from '../../../contract/types';
import { assertSameVersion, versionOf, type KnownMapper } from '../mapper-version';
import { comparedNotices, type Earlier } from './imported-before';
import { plannedResult, writtenResult } from '../results';
import { checkInputs } from './check-inputs';
import { assertUploadsCurrent, uploadLocalFiles } from './upload';
import { isHandedOver, unlessOvertaken } from '../hand-over';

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
  const loadDir = await resolveLoadDir(context, input.workDir, name);
  const isReadable = locations.every(
    (l) => l !== undefined && (mayReadDisk || l.fs.capabilities.shared),
  );
  const throttle = Throttle.at(1e6 * (input.maxMegabytesPerSecond ?? 0));
  const planner = new Planner(
    { ...context, throttle },
    input,
    isReadable ? (locations as Location[]) : undefined,
    output,
    loadDir,
    mapper,
  );
  for (;;) {
    const discovery = await planner.plan();
    if (discovery) return discovery;
  }
}

class Planner {
  constructor(
    private readonly context: StepContext,
    private readonly input: ImportInput,
    /** Absent where the inputs cannot be read. */
    private readonly locations: Location[] | undefined,
    private readonly output: Location | undefined,
    private readonly loadDir: string,
    private readonly mapper: KnownMapper | undefined,
  ) {}

  /** `undefined` if a journal was begun or ended meanwhile, which calls for another look. */
  async plan(): Promise<Discovery | undefined> {
    const { context, input, locations, output, loadDir, mapper } = this;
    const { begun, next } = await Journal.list(context.cluster.hdfs, loadDir, context.signal);
    const receipts = await pMap(begun, (journal) => journal.receipt.read(), SMALL_CALLS);
    if (begun.length > 0 && !receipts.at(-1)) return this.resume(begun.at(-1)!);
    const history = begun.map((journal, i) => ({ journal, receipt: receipts[i]! }));
    const last = history.at(-1);
    if (last && !input.dryRun) await cleanUp(context, last.journal, last.receipt);
    if (!locations && !last) throw notUploaded(sourceOf(input));
    if (!locations) return this.repeat(last!);

    const found = await checkInputs(context, {
      input,
      locations,
      output,
      loadDir,
      history,
      mapper,
    }).catch(async (error: unknown) => {
      // A rival may have made the output directory.
      if (hasCode(error, 'ChecksFailed') && (await next.plan.read())) return undefined;
      throw error;
    });
    if (!found) return undefined;
    if ('journal' in found) return this.repeat(found);
    return input.dryRun ? { result: plannedResult(found) } : this.begin(next, found);
  }

  private async resume(journal: Journal): Promise<Discovery | undefined> {
    const { context, input, locations, mapper } = this;
    const plan = await journal.plan.require();
    if (input.dryRun) {
      const notice = `An unfinished import of these files, in ${journal.dir}, would be finished first.`;
      return { result: plannedResult({ ...plan, notices: [notice] }) };
    }
    const claim = await journal.claim.read();
    if (claim && claim.problems.length > 0) {
      await abandon(context, journal);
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

  private async begin(journal: Journal, found: ImportPlan): Promise<Discovery | undefined> {
    const { cluster, signal } = this.context;
    await createLoadDir(this.context, this.loadDir);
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

  private async queue(journal: Journal, plan: ImportPlan, resumed: boolean): Promise<Discovery> {
    const queue = await queueOf(this.context, this.input, journal, plan, plan.files);
    return { queue: { ...queue, resumed, isText: true } };
  }

  private async repeat({ journal, receipt }: Earlier): Promise<Discovery> {
    const { context, input } = this;
    const compared = comparedNotices(input, this.locations && this.mapper);
    if (receipt.outcome === 'loaded') {
      const result = await repeatedResult(context, journal, receipt, input.verify);
      return { result: { ...result, notices: [...result.notices, ...compared] } };
    }
    if (receipt.outcome === 'written') {
      const notices = [
        `Nothing to do: these files were written at ${receipt.finishedAt}.`,
        ...compared,
      ];
      return {
        result: { ...writtenResult(journal, await journal.inputs.require(), receipt), notices },
      };
    }
    // For an abandoned journal this throws the reason.
    await isHandedOver(context, journal);
    throw discarded(journal);
  }
}
