// Bringing a load to rest, for a person to look at or to give up.
import pMap from 'p-map';
import { BulkLoadError, orElse } from '../../../lib/errors';
import type { DiscardedReceipt, Journal, QueuedFile, Task } from '../../journal';
import { shorten } from '../../../lib/text';
import type { LoadRef } from '../../../contract/activities';
import type { LoadAddress, Remainder, Unloaded } from '../../../contract/types';
import { withdrawClaim } from '../discover-queue/claim';
import { SMALL_CALLS, type StepContext } from '../../common/cluster';
import { TakenFileFinder, type TakenFile } from '../try-atomic-region-load/taken-files';
import { cleanUp } from './write-receipt';
import { fenceRegionLoad } from '../try-atomic-region-load/try-atomic-region-load';
import { NO_TOTALS, queuedAfter } from '../group-or-split/group-or-split';
import { journalsAt } from '../../common/work-dir/work-dir';

const LISTED_PATHS = 10;
const MAX_PATH_CHARS = 120;

type Rest = Pick<DiscardedReceipt, 'paths' | 'uncertain'>;

/** A load's unfinished journal, if it has one. It must have been begun when it was asked about. */
export async function findUnfinished(
  context: StepContext,
  address: LoadAddress,
  askedAtMs: number,
): Promise<LoadRef | undefined> {
  const { cluster, signal } = context;
  const journals = await journalsAt(context, address).catch(orElse([], 'NotFound'));
  const journal = journals.at(-1);
  if (!journal || (await journal.receipt.read())) return undefined;
  if ((await cluster.hdfs.stat(journal.opening.path, signal))!.modifiedMs > askedAtMs) {
    throw new BulkLoadError('SourceChanged', {
      subject: journal.dir,
      reason: 'it was begun after the request to cancel, and so is left alone',
      remedy: 'If this is the load that you mean, cancel it again.',
    });
  }
  const { table } = await journal.opening.require();
  return {
    cluster: address.cluster,
    clusterId: await cluster.id(signal),
    table,
    journalDir: journal.dir,
  };
}

/** Fences every call that may still be under way, and says what is not loaded. */
export async function settleLoad(
  context: StepContext,
  journal: Journal,
  { table }: LoadRef,
): Promise<Unloaded> {
  const rest = await settleRound(context, journal, table, await journal.lastRoundNumber());
  return { ...listingOf(rest), directory: journal.filesDir };
}

/** Ends a load's unfinished journal, and removes the files that it has not loaded. */
export async function discardLoad(context: StepContext, journal: Journal): Promise<Remainder> {
  const nothing = { paths: [], uncertain: 0 };
  let receipt = await journal.receipt.read();
  if (!receipt && (await withdrawClaim(context, journal))) return listingOf(nothing);
  receipt ??= await journal.receipt.publish(await draftDiscard(context, journal));
  await cleanUp(context, journal, receipt);
  if (receipt.outcome === 'loaded' || receipt.outcome === 'written') {
    const reason = `the load finished at ${receipt.finishedAt}, so there is nothing to discard`;
    throw new BulkLoadError('AlreadyExists', { subject: journal.dir, reason });
  }
  return listingOf(receipt.outcome === 'discarded' ? receipt : nothing);
}

async function draftDiscard(context: StepContext, journal: Journal): Promise<DiscardedReceipt> {
  const { table, inputs } = await journal.inputs.require();
  const end = {
    ...NO_TOTALS,
    queuedBytes: 0,
    carried: [],
    tasks: [],
    blocked: [],
    compareLater: false,
  };
  // A rival run may begin rounds meanwhile. The round that says `discarded` is the last.
  for (;;) {
    let number = await journal.lastRoundNumber();
    if (number > 0 && (await journal.readRound(number)).head.discarded) number--;
    const rest = await settleRound(context, journal, table, number);
    const { head } = await journal.publishRound(number + 1, { ...end, discarded: true }, []);
    if (!head.discarded) continue;

    const touched = new Set<number>();
    const tokens: string[] = [];
    for (let earlier = 1; earlier <= number; earlier++) {
      for (const outcome of await journal.outcomesOf(await journal.readRound(earlier))) {
        if (!outcome) continue;
        const offered = outcome.queued.filter((file) => file.taken ?? outcome.copied);
        for (const file of [...outcome.committed, ...offered])
          file.inputs.forEach((i) => touched.add(i));
        if (outcome.token) tokens.push(outcome.token);
      }
    }
    const identities = [...touched].map((index) => inputs[index]!.identity);
    return {
      outcome: 'discarded',
      finishedAt: new Date().toISOString(),
      table,
      ...rest,
      identities,
      tokens,
    };
  }
}

/** Returns the inputs that are not wholly loaded. */
async function settleRound(
  context: StepContext,
  journal: Journal,
  table: string,
  number: number,
): Promise<Rest> {
  if (number === 0) {
    const opening = await journal.opening.require();
    const paths =
      'inputs' in opening
        ? opening.inputs.map((input) => input.path)
        : opening.files.map((file) => file.name);
    return { paths, uncertain: 0 };
  }
  const { inputs } = await journal.inputs.require();
  const round = await journal.readRound(number);
  const outcomes = await journal.outcomesOf(round);
  const unfinished = round.refs.filter(({ index }) => !outcomes[index]);
  const held = await pMap(
    unfinished,
    async (ref) =>
      round.head.tasks[ref.index]!.kind === 'load'
        ? (await fenceRegionLoad(context, journal, table, ref)).queued
        : filesOf(await journal.readTask(ref)),
    SMALL_CALLS,
  );
  const queued = [...queuedAfter(round, outcomes), ...held.flat()];
  const unseen = await unseenAmong(
    context,
    table,
    queued.filter((file) => file.taken) as TakenFile[],
  );
  const inputsOf = (files: QueuedFile[]): Set<number> =>
    new Set(files.flatMap((file) => file.inputs));
  const unloaded = inputsOf([...queued.filter((file) => !file.taken), ...unseen]);
  return {
    paths: inputs.filter((_, index) => unloaded.has(index)).map((input) => input.path),
    uncertain: inputsOf(unseen).size,
  };
}

/** An interrupted task's files look taken even after a `true`, and most are simply in the table. */
async function unseenAmong(
  context: StepContext,
  table: string,
  files: TakenFile[],
): Promise<TakenFile[]> {
  if (files.length === 0) return [];
  const unseen = new Set(files);
  try {
    const finder = await TakenFileFinder.begin(context, table);
    for (const file of files) if (await finder.find(file)) unseen.delete(file);
  } catch (error) {
    // HBase may be the reason for settling.
    if (!(error instanceof BulkLoadError)) throw error;
  }
  return [...unseen];
}

/** An unfinished task of these kinds has moved nothing, so it needs no fence. */
function filesOf(task: Task): QueuedFile[] {
  if (task.kind === 'split') return task.cuts.map((cut) => cut.file);
  if (task.kind === 'merge') return task.merges.flatMap((merge) => merge.files);
  return task.kind === 'confirm' ? task.files : [];
}

function listingOf({ paths, uncertain }: Rest): Remainder {
  const listed = paths.slice(0, LISTED_PATHS).map((path) => shorten(path, MAX_PATH_CHARS));
  return { files: paths.length, paths: listed, uncertain };
}
