import { Context } from '@temporalio/activity';
import type { ThreadPool } from './import/sort/thread-pool';
import { finishImport } from './import/finish/finish-import';
import { parseImportInput } from '../contract/parse-import-input';
import { planImport } from './import/plan/plan-import';
import { partitionKeys } from './import/sort/partition-keys';
import { runImportTask } from './import/sort/import-task';
import { Journal, type OutcomeRecord } from './journal';
import {
  assertInputAllowed,
  assertJournalAllowed,
  assertTableAllowed,
} from './common/allow-checks';
import { checksumFiles } from './load/verify/checksum-files';
import type { Cluster, StepContext } from './common/cluster';
import { compareCells } from './load/verify/compare-cells';
import { confirmFiles } from './load/try-atomic-region-load/confirm-files';
import { discoverQueue } from './load/discover-queue/discover-queue';
import { parseAddress, parseInput } from '../contract/parse-input';
import { writeReceipt } from './load/finish/write-receipt';
import { tryAtomicRegionLoad } from './load/try-atomic-region-load/try-atomic-region-load';
import { rewriteFiles } from './load/group-or-split/rewrite';
import { groupOrSplit, taskResultOf } from './load/group-or-split/group-or-split';
import { verifySamples } from './load/verify/verify-samples';
import { discardLoad, findUnfinished, settleLoad } from './load/finish/settle-load';
import { Throttle } from '../lib/throttle';
import { assertInWorkDir } from './common/work-dir/work-dir';
import {
  MAX_ATTEMPTS,
  type Activities,
  type LoadRef,
  type TaskInput,
  type TaskResult,
} from '../contract/activities';
import { asActivity } from './common/as-activity';
import { countOutcome } from './common/metrics';
import { byName, remembered } from './common/work-dir/workflow-ids';

type TaskStep = (
  context: StepContext,
  journal: Journal,
  input: TaskInput,
) => Promise<OutcomeRecord>;

/** Adapts the steps of a load, which know nothing of Temporal. */
export function createActivities(
  clusterNamed: (name: string | undefined) => Cluster,
  threadPool: Pick<ThreadPool, 'run' | 'mapperNamed'>,
): Activities {
  const checked =
    <I extends { cluster?: string }, T>(
      parse: (unchecked: unknown) => I,
      step: (context: StepContext, input: I) => Promise<T>,
    ) =>
    (unchecked: unknown): Promise<T> =>
      asActivity((context) => {
        const input = parse(unchecked);
        return step({ ...context, cluster: clusterNamed(input.cluster) }, input);
      });

  function onJournal<T>(
    load: LoadRef,
    step: (context: StepContext, journal: Journal) => Promise<T>,
  ): Promise<T> {
    return asActivity(async (context) => {
      const cluster = clusterNamed(load.cluster);
      // Workers on one task queue may have been given different settings by mistake.
      await cluster.assertIs(load.clusterId, context.signal);
      const stepContext = { ...context, cluster };
      const journal = new Journal(cluster.hdfs, load.journalDir, context.signal);
      // An activity's input need not have come from our workflow.
      assertTableAllowed(stepContext, load.table);
      await assertInWorkDir(stepContext, load.journalDir);
      await assertJournalAllowed(stepContext, journal);
      return step(stepContext, journal);
    });
  }

  const task =
    (step: TaskStep) =>
    (input: TaskInput): Promise<TaskResult> =>
      onJournal(input.load, async (context, journal) => {
        const throttle = Throttle.at(input.maxBytesPerSecond);
        const outcome = await step({ ...context, throttle }, journal, input);
        countOutcome(input.load.table, outcome);
        return taskResultOf(outcome);
      });

  const rewrite = task((context, journal, input) =>
    rewriteFiles(context, journal, input.task, Context.current().info.attempt >= MAX_ATTEMPTS),
  );

  const importTask = (input: TaskInput): Promise<TaskResult> =>
    onJournal(input.load, (context, journal) => runImportTask(context, journal, input, threadPool));

  return {
    discoverQueue: checked(parseInput, async (context, input) => {
      await assertInputAllowed(context, input);
      return remembered(context, input, await discoverQueue(context, input));
    }),
    groupOrSplit: ({ load, unpark }) =>
      onJournal(load, (context, journal) => groupOrSplit(context, journal, load, unpark)),
    splitFiles: rewrite,
    mergeFiles: rewrite,
    tryAtomicRegionLoad: task(tryAtomicRegionLoad),
    confirmFiles: task(confirmFiles),
    checksumFiles: task(checksumFiles),
    compareCells: task(compareCells),
    writeReceipt: ({ load, compact = false }) =>
      onJournal(load, (context, journal) => writeReceipt(context, journal, compact)),
    planImport: checked(parseImportInput, async (context, input) => {
      await assertInputAllowed(context, input);
      const runner = input.mapper === undefined ? undefined : threadPool.mapperNamed(input.mapper);
      const discovery = await planImport(context, input, { mapper: runner?.mapper });
      return remembered(context, input, discovery);
    }),
    partitionKeys: (load) =>
      onJournal(load, (context, journal) => partitionKeys(context, journal, load)),
    sortRows: importTask,
    mergeRuns: importTask,
    writeHFiles: importTask,
    finishImport: (load) =>
      onJournal(load, (context, journal) => finishImport(context, journal, load)),
    settleLoad: (load) => onJournal(load, (context, journal) => settleLoad(context, journal, load)),
    findUnfinished: ({ address, askedAtMs }) =>
      checked(parseAddress, async (context, parsed) =>
        findUnfinished(context, await byName(context, parsed), askedAtMs),
      )(address),
    discardLoad: (load) => onJournal(load, discardLoad),
    verifySamples: checked(parseAddress, async (context, address) =>
      verifySamples(context, await byName(context, address)),
    ),
  };
}
