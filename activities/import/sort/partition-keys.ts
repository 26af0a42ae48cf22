import pMap from 'p-map';
import type { LoadRef, Round as AnyRound, ImportTaskKind } from '../../../contract/activities';
import { sizeOf, sum } from '../../../lib/lists';
import { SMALL_CALLS, type StepContext } from '../../common/cluster';
import { NO_TOTALS, unfinishedTasks } from '../../common/job/rounds';
import type { ImportOutcome, Journal, Run, SortTask } from '../../journal';
import { claimOf, decideImport, isHandedOver, unlessOvertaken } from '../hand-over';
import { openInput } from '../input-file';
import { fanInOf, sliceBytes, textBytesOf } from '../sizes';
import { findFailure } from './bad-rows';
import { kindOf, readOutcomes, type ImportRound } from './outcomes';
import { planMerges, planWrites, regionStarts, type PlannedRound } from './partitioning';
import { checkChain, sizeOfSlices, sliceFiles } from './slices';

type Round = AnyRound<ImportTaskKind>;

const NOTHING_LEFT = { ...NO_TOTALS, number: 0, tasks: [], more: false, blocked: [], isNew: false };

/**
 * Returns the unfinished tasks of an import's last round. If there are none, it begins the next:
 * to sort, to sort again what started wrongly, to merge runs, or to write the HFiles.
 */
export async function partitionKeys(
  context: StepContext,
  journal: Journal,
  { table }: LoadRef,
): Promise<Round> {
  const round = await unlessOvertaken(context, journal, () =>
    new Rounds(context, journal, table).next(),
  );
  return round ?? NOTHING_LEFT;
}

class Rounds {
  constructor(
    private readonly context: StepContext,
    private readonly journal: Journal,
    private readonly table: string,
  ) {}

  async next(): Promise<Round | undefined> {
    const { context, journal } = this;
    const number = await journal.importLog.lastRoundNumber();
    if (await isHandedOver(context, journal)) return undefined;
    if (number === 0) return this.begin(1, await this.planSorts());
    const last = await journal.importLog.readRound(number);
    if (kindOf(last) === 'sort') return this.afterSorts(last);
    const outcomes = await journal.importLog.outcomesOf(last);
    if (kindOf(last) === 'write' || outcomes.includes(undefined))
      return remainderOf(last, outcomes);
    return this.afterRuns(number, [...runsOf(outcomes), ...last.head.laterRuns!]);
  }

  private async planSorts(): Promise<PlannedRound> {
    const { context, journal, table } = this;
    const { files, rules } = await journal.plan.require();
    await journal.importLog.rules.publish(rules);
    const textBytes = sum(files, textBytesOf);
    const taskBytes = sliceBytes(rules, textBytes);
    const groups = await sliceFiles(files, taskBytes, (file) =>
      openInput(context, journal, rules.layouts, file),
    );
    const isSmall = groups.length === 1 && textBytes <= taskBytes;
    const cuts = !isSmall ? undefined : rules.formats ? await regionStarts(context, table) : [];
    return sortRound(groups.map((slices) => ({ kind: 'sort', slices, cuts })));
  }

  private async afterSorts(last: ImportRound): Promise<Round | undefined> {
    const { context, journal } = this;
    const { sorts, first } = await readOutcomes(journal, last);
    const { proven, wrong } = checkChain(sorts.map((outcome) => outcome?.reading));
    const failure = await findFailure(journal, sorts, proven);
    if (failure) return void (await decideImport(context, journal, () => claimOf(failure)));

    const totalBytes = sizeOf(first.head.tasks);
    const own = last.refs.map(({ index }) => sorts[last.head.replaced?.[index] ?? index]);
    if (own.includes(undefined)) return remainderOf(last, own, totalBytes);
    if (wrong.length > 0) {
      const again = async ({ place, start }: (typeof wrong)[number]): Promise<SortTask> => {
        const task = await journal.importLog.readTask<SortTask>(first.refs[place]!);
        return { ...task, slices: [{ ...task.slices[0]!, start }] };
      };
      const round = sortRound(await pMap(wrong, again, SMALL_CALLS));
      round.head.replaced = wrong.map(({ place }) => place);
      return this.begin(last.number + 1, round, totalBytes);
    }
    // Without runs, the only task has written the HFiles itself, or there are no cells.
    const runs = runsOf(sorts);
    return runs.length > 0 ? this.afterRuns(last.number, runs) : undefined;
  }

  private async afterRuns(number: number, runs: Run[]): Promise<Round> {
    const { context, journal, table } = this;
    const fanIn = fanInOf(runs);
    const round =
      runs.length > fanIn
        ? planMerges(runs, fanIn)
        : await planWrites(context, journal, table, runs);
    return this.begin(number + 1, round);
  }

  private async begin(
    number: number,
    { head, tasks }: PlannedRound,
    totalBytes?: number,
  ): Promise<Round> {
    return remainderOf(
      await this.journal.importLog.publishRound(number, head, tasks),
      [],
      totalBytes,
    );
  }
}

function sortRound(tasks: SortTask[]): PlannedRound {
  const summaries = tasks.map(({ kind, slices }) => ({
    kind,
    files: slices.length,
    regions: 0,
    sizeBytes: sizeOfSlices(slices),
  }));
  return { head: { tasks: summaries }, tasks };
}

function runsOf(outcomes: (ImportOutcome | undefined)[]): Run[] {
  return outcomes.flatMap((outcome) => outcome!.runs);
}

function remainderOf(
  round: ImportRound,
  outcomes: (ImportOutcome | undefined)[],
  totalBytes = sizeOf(round.head.tasks),
): Round {
  const { tasks, later } = unfinishedTasks(round, outcomes);
  return {
    ...NOTHING_LEFT,
    number: round.number,
    tasks,
    more: later.length > 0 || kindOf(round) !== 'write',
    rewrittenBytes: totalBytes - sizeOf(tasks) - sizeOf(later),
    queuedBytes: sizeOf(later),
  };
}
