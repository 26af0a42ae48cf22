// Every job goes through three steps, each decided by one write-once record of its journal:
//
//   open     the opening record says which files it is about    this file
//   claim    claim.json says whether they became the job's      claim-job.ts
//   finish   receipt.json says how it ended                     finish-job.ts
import type { AnyInput, Discovery, LoadRef, Queue } from '../../../contract/activities';
import { sourceOf } from '../../../contract/names';
import type { BulkLoadResult } from '../../../contract/types';
import { hasCode, invalidInput } from '../../../lib/errors';
import { sizeOf } from '../../../lib/lists';
import { Throttle } from '../../../lib/throttle';
import { Journal, type Receipt } from '../../journal';
import { mapCalls, type CheckContext, type JobContext, type StepContext } from '../context';
import { Findings } from '../findings';
import { resolveLoadDir } from '../work-dir/work-dir';
import { cleanUp } from './finish-job';

export interface FinishedRun {
  journal: Journal;
  receipt: Receipt;
}

export interface OpenContext extends CheckContext {
  loadDir: string;
  /** The job's finished journals, oldest first. */
  history: FinishedRun[];
}

/**
 * What one kind of job does when it is opened. `Plan` describes files that are new. A discovery is
 * `undefined` if a rival has begun or ended a journal meanwhile, which calls for another look.
 */
export interface JobKind<Plan> {
  /** Goes on with an unfinished journal. */
  resume(context: JobContext): Promise<Discovery | undefined>;
  /** Runs the checks, changing nothing. Without new files it gives the run that took the old. */
  check(context: OpenContext): Promise<Plan | FinishedRun | undefined>;
  dryRun(plan: Plan, loadDir: string): BulkLoadResult | Promise<BulkLoadResult>;
  /** Publishes the journal's opening record. */
  begin(context: JobContext, plan: Plan): Promise<Discovery | undefined>;
  /** The answer to a run that finds nothing new. */
  repeat(context: JobContext, receipt: Receipt): Promise<BulkLoadResult>;
}

/** Finds out what a job has to do: finish an unfinished journal, else begin one for new files. */
export async function openJob<Plan extends object>(
  context: StepContext,
  input: AnyInput,
  name: string,
  kind: JobKind<Plan>,
): Promise<Discovery> {
  const loadDir = await resolveLoadDir(context, input.workDir, name);
  const throttle = Throttle.at(1e6 * (input.maxMegabytesPerSecond ?? 0));
  const { table } = input;
  const on = (journal: Journal): JobContext => ({ ...context, throttle, table, journal });

  async function look(): Promise<Discovery | undefined> {
    const { begun, next } = await Journal.list(context.cluster.fs, loadDir, context.signal);
    const receipts = await mapCalls(begun, (journal) => journal.receipt.read());
    if (begun.length > 0 && !receipts.at(-1)) return kind.resume(on(begun.at(-1)!));
    // An operator may have removed an old receipt.
    const history = begun.flatMap((journal, i) =>
      receipts[i] ? { journal, receipt: receipts[i] } : [],
    );
    const last = history.at(-1);
    if (last && !input.dryRun) await cleanUp(on(last.journal), last.receipt);

    // A rival's claim makes files vanish, and its output directory appear.
    const checking = { ...context, table, loadDir, history, findings: new Findings() };
    const found = await kind.check(checking).catch(async (error: unknown) => {
      if (!hasCode(error, 'ChecksFailed', 'NoFiles') || !(await next.opening.read())) throw error;
    });
    if (found && !('journal' in found)) {
      return input.dryRun
        ? { result: await kind.dryRun(found, loadDir) }
        : kind.begin(on(next), found);
    }
    if (await next.opening.read()) return undefined;
    if (found) return { result: await kind.repeat(on(found.journal), found.receipt) };
    throw invalidInput(
      sourceOf(input),
      'a worker does not read local files, and no client has uploaded these',
      'Start the load with the command or with a client that has cluster settings.',
    );
  }

  for (;;) {
    const discovery = await look();
    if (discovery) return discovery;
  }
}

/** What the workflow needs to know about a journal's files. */
export async function queueOf(
  { cluster, signal, journal, table }: JobContext,
  named: Pick<LoadRef, 'cluster'>,
  notices: string[],
  files: { sizeBytes: number }[],
): Promise<Queue> {
  const clusterId = await cluster.id(signal);
  return {
    load: { cluster: named.cluster, clusterId, table, journalDir: journal.dir },
    user: cluster.user,
    files: files.length,
    sizeBytes: sizeOf(files),
    notices,
    resumed: false,
    maxRefusedRounds: cluster.settings.getNumber('hbase.bulkload.retries.number', 10),
  };
}
