import type { LoadTaskKind, Round } from '../../../contract/activities';
import { sizeOf } from '../../../lib/lists';
import type { JobContext } from '../../common/context';
import { discarded } from '../../common/job/finish-job';
import { NO_TOTALS, unfinishedTasks } from '../../common/job/rounds';
import { refusalOf } from '../../common/refusals';
import { whyClosed } from '../../common/table/staging';
import { storeRulesOf } from '../../common/table/store-rules';
import type { Journal, OutcomeRecord, QueuedFile, RoundHead, StoredRound } from '../../journal';
import { claimedFiles } from '../discover-queue/claim';
import {
  planChecksums,
  planComparison,
  planConfirmations,
  planTasks,
  type PlannedTask,
} from './batching';
import { groupFiles, limitCalls, maxFilesPerStore } from './grouping';

const MAX_COPIED_BYTES_PER_CALL = 1024 ** 3;

type Totals = Pick<RoundHead, 'loadedFiles' | 'loadedBytes' | 'rewrittenBytes'>;
/** A task's entry is absent while it is unfinished. */
type Outcomes = (OutcomeRecord | undefined)[];
type Plan = Pick<RoundHead, 'carried' | 'blocked' | 'compareLater'> & { tasks: PlannedTask[] };

/**
 * hbase.groupOrSplit: returns the unfinished tasks of the journal's last round. If there are none,
 * it reads the regions again and begins a round for what is still queued.
 */
export async function groupOrSplit(
  context: JobContext,
  unpark: boolean,
): Promise<Round<LoadTaskKind>> {
  const { journal } = context;
  const number = await journal.lastRoundNumber();
  if (number === 0) {
    const [record, claim] = await Promise.all([journal.inputs.require(), journal.claim.require()]);
    const queue = claimedFiles(record, claim);
    const plan = record.verify
      ? { tasks: planChecksums(queue), carried: queue, blocked: [], compareLater: true }
      : await planRound(context, queue, false);
    return beginRound(journal, 1, plan, { ...NO_TOTALS, queuedBytes: sizeOf(queue) });
  }
  const last = await journal.readRound(number);
  const outcomes = await journal.outcomesOf(last);
  const queue = queuedAfter(last, outcomes).map((file) =>
    unpark ? { ...file, parked: undefined } : file,
  );
  const { compareLater } = last.head;
  if (last.head.discarded || outcomes.includes(undefined) || !(queue.length > 0 || compareLater)) {
    return remainderOf(journal, last, outcomes);
  }
  const plan =
    queue.length > 0 ? await planRound(context, queue, compareLater) : await planLastRound(journal);
  const totals = { ...totalsAfter(last, outcomes), queuedBytes: sizeOf(queue) };
  return beginRound(journal, number + 1, plan, totals);
}

async function planRound(
  context: JobContext,
  queue: QueuedFile[],
  compareLater: boolean,
): Promise<Plan> {
  const { cluster, signal, table } = context;
  const [regions, families] = await Promise.all([
    cluster.hbase.regions(table, signal),
    cluster.hbase.families(table, signal),
  ]);
  const waiting = queue.filter((file) => !file.taken && !file.parked);
  const parked = queue.filter((file) => file.parked);
  const names = new Set(waiting.map((file) => file.family));
  const loaded = families.filter(({ name }) => names.has(name));
  const rules = storeRulesOf(loaded, cluster);
  const grouping = limitCalls(
    groupFiles(waiting, regions, maxFilesPerStore(cluster.settings)),
    rules.copy ? MAX_COPIED_BYTES_PER_CALL : Infinity,
  );
  const { carried, closed } = grouping;
  const blocked = parked.map((file) => file.parked!);
  if (closed.length > 0) blocked.push(refusalOf(await whyClosed(context, closed)));
  return {
    // Confirmations come first, because compaction erases their evidence.
    tasks: [
      ...planConfirmations(queue.filter((file) => file.taken)),
      ...planTasks(grouping, rules),
    ],
    carried: [...carried, ...parked],
    blocked: [...new Map(blocked.map((refusal) => [refusal.code, refusal])).values()],
    compareLater,
  };
}

async function planLastRound(journal: Journal): Promise<Plan> {
  const first = await journal.readRound(1);
  const tasks = (await journal.outcomesOf(first)).map((outcome, index) =>
    planComparison(outcome!.checksums!, first.head.tasks[index]!),
  );
  return { tasks, carried: [], blocked: [], compareLater: false };
}

async function beginRound(
  journal: Journal,
  number: number,
  { tasks, ...plan }: Plan,
  totals: Totals & Pick<RoundHead, 'queuedBytes'>,
): Promise<Round<LoadTaskKind>> {
  // While every file waits there is nothing to record.
  if (tasks.length === 0)
    return { ...totals, number, tasks: [], more: true, blocked: plan.blocked, isNew: false };
  const head = { ...totals, ...plan, tasks: tasks.map(({ summary }) => summary) };
  const round = await journal.publishRound(
    number,
    head,
    tasks.map(({ task }) => task),
  );
  return { ...remainderOf(journal, round, []), isNew: true };
}

export function queuedAfter({ head }: StoredRound, outcomes: Outcomes): QueuedFile[] {
  return [...head.carried, ...outcomes.flatMap((outcome) => outcome?.queued ?? [])];
}

function totalsAfter({ head }: StoredRound, outcomes: Outcomes): Totals {
  const committed = outcomes.flatMap((outcome) => outcome?.committed ?? []);
  const rewrites = head.tasks.filter(
    ({ kind }, index) => (kind === 'split' || kind === 'merge') && outcomes[index]?.advanced,
  );
  return {
    loadedFiles: head.loadedFiles + committed.length,
    loadedBytes: head.loadedBytes + sizeOf(committed),
    rewrittenBytes: head.rewrittenBytes + sizeOf(rewrites),
  };
}

function remainderOf(
  journal: Journal,
  round: StoredRound,
  outcomes: Outcomes,
): Round<LoadTaskKind> {
  const { number, head } = round;
  if (head.discarded) throw discarded(journal);
  const { tasks, later } = unfinishedTasks(round, outcomes);
  const totals = totalsAfter(round, outcomes);
  const queued = queuedAfter(round, outcomes).length > 0;
  return {
    number,
    tasks,
    more: later.length > 0 || queued || head.compareLater,
    blocked: head.blocked,
    isNew: false,
    ...totals,
    queuedBytes: head.queuedBytes - (totals.loadedBytes - head.loadedBytes),
  };
}
