import { Context } from '@temporalio/activity';
import {
  MAX_ATTEMPTS,
  type Activities,
  type LoadRef,
  type TaskInput,
  type TaskResult,
} from '../contract/activities';
import { parseImportInput } from '../contract/parse-import-input';
import { parseAddress, parseInput } from '../contract/parse-input';
import { sizeOf } from '../lib/lists';
import { Throttle } from '../lib/throttle';
import {
  assertInputAllowed,
  assertJournalAllowed,
  assertTableAllowed,
} from './common/allow-checks';
import { asActivity } from './common/as-activity';
import type { Cluster, StepContext } from './common/cluster';
import { countOutcome } from './common/metrics';
import type { TaskContext } from './common/run-once';
import { assertInWorkDir } from './common/work-dir/work-dir';
import { byName, remembered } from './common/work-dir/workflow-ids';
import { finishImport } from './import/finish/finish-import';
import { planImport } from './import/plan/plan-import';
import { runImportTask } from './import/sort/import-task';
import { partitionKeys } from './import/sort/partition-keys';
import type { ThreadPool } from './import/sort/thread-pool';
import { Journal, type OutcomeRecord } from './journal';
import { discoverQueue } from './load/discover-queue/discover-queue';
import { discardLoad } from './load/finish/discard-load';
import { findUnfinished } from './load/finish/find-unfinished';
import { settleLoad } from './load/finish/settle-load';
import { writeReceipt } from './load/finish/write-receipt';
import { groupOrSplit } from './load/group-or-split/group-or-split';
import { mergeFiles } from './load/group-or-split/merge-files';
import { splitFiles } from './load/group-or-split/split-files';
import { confirmFiles } from './load/try-atomic-region-load/confirm-files';
import { tryAtomicRegionLoad } from './load/try-atomic-region-load/try-atomic-region-load';
import { checksumFiles } from './load/verify/checksum-files';
import { compareCells } from './load/verify/compare-cells';
import { verifySamples } from './load/verify/verify-samples';

/** Adapts the functions of the same names, which know nothing of Temporal. */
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
    (step: (context: TaskContext, journal: Journal, input: TaskInput) => Promise<OutcomeRecord>) =>
    (input: TaskInput): Promise<TaskResult> =>
      onJournal(input.load, async (context, journal) => {
        const throttle = Throttle.at(input.maxBytesPerSecond);
        const isLastAttempt = Context.current().info.attempt >= MAX_ATTEMPTS;
        const outcome = await step({ ...context, throttle, isLastAttempt }, journal, input);
        countOutcome(input.load.table, outcome);
        const { committed, queued, advanced, refusals } = outcome;
        const loaded = { loadedFiles: committed.length, loadedBytes: sizeOf(committed) };
        return { ...loaded, queuedFiles: queued.length, advanced, refusals };
      });

  /** Runs `sortRows`, `mergeRuns` or `writeHFiles` on a thread. */
  const importTask = (input: TaskInput): Promise<TaskResult> =>
    onJournal(input.load, (context, journal) => runImportTask(context, journal, input, threadPool));

  return {
    discoverQueue: checked(parseInput, async (context, input) => {
      await assertInputAllowed(context, input);
      return remembered(context, input, await discoverQueue(context, input));
    }),
    groupOrSplit: ({ load, unpark }) =>
      onJournal(load, (context, journal) => groupOrSplit(context, journal, load, unpark)),
    splitFiles: task(splitFiles),
    mergeFiles: task(mergeFiles),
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
