import pMap from 'p-map';
import type { LoadRef } from '../../../contract/activities';
import type { Remainder, Unloaded } from '../../../contract/types';
import { BulkLoadError } from '../../../lib/errors';
import { shorten } from '../../../lib/text';
import { SMALL_CALLS, type StepContext } from '../../common/cluster';
import type { DiscardedReceipt, Journal, QueuedFile, Task } from '../../journal';
import { queuedAfter } from '../group-or-split/group-or-split';
import { TakenFileFinder, type TakenFile } from '../try-atomic-region-load/taken-files';
import { fenceRegionLoad } from '../try-atomic-region-load/try-atomic-region-load';

const LISTED_PATHS = 10;
const MAX_PATH_CHARS = 120;

type NotLoaded = Pick<DiscardedReceipt, 'paths' | 'uncertain'>;

/** Fences every call that may still be under way, and says what is not loaded. */
export async function settleLoad(
  context: StepContext,
  journal: Journal,
  { table }: LoadRef,
): Promise<Unloaded> {
  const rest = await settleRound(context, journal, table, await journal.lastRoundNumber());
  return { ...listingOf(rest), directory: journal.filesDir };
}

/** Returns the inputs that are not wholly loaded. */
export async function settleRound(
  context: StepContext,
  journal: Journal,
  table: string,
  number: number,
): Promise<NotLoaded> {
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

export function listingOf({ paths, uncertain }: NotLoaded): Remainder {
  const listed = paths.slice(0, LISTED_PATHS).map((path) => shorten(path, MAX_PATH_CHARS));
  return { files: paths.length, paths: listed, uncertain };
}
