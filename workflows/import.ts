import { run } from './activities';
import { argumentOf } from './argument';
import { loadQueue } from './bulk-load';
import type { Discovery, Queue } from '../contract/activities';
import { workThroughQueues, type Handover } from './supervisor/run-job';
import type { Supervisor } from './supervisor/supervisor';
import type { BulkLoadResult, ImportInput } from '../contract/types';

/**
 * Sorts TSV or CSV into HFiles, and loads them into a table. Running it again with the same input,
 * under any workflow ID, finishes what is unfinished and imports only files that are new.
 */
export function hbaseImport(input: ImportInput): Promise<BulkLoadResult>;
export function hbaseImport(input: ImportInput, handover?: Handover): Promise<BulkLoadResult> {
  const plan = (tuned: ImportInput): Promise<Discovery> =>
    run('planImport', 'Check the files, the columns and the table', tuned);
  return workThroughQueues(argumentOf(input), handover, plan, importQueue);
}

async function importQueue(supervisor: Supervisor, text: Queue): Promise<BulkLoadResult> {
  if (!text.isText) return loadQueue(supervisor, text);
  const { load, resumed } = text;
  for (let written = false; !written;) {
    const round = await supervisor.step(undefined, () =>
      run('partitionKeys', 'Divide the work that is left', load),
    );
    // The tasks are sortRows, then mergeRuns if there are many runs, then writeHFiles.
    written = await supervisor.runRound(round);
  }
  const { queue, result } = await supervisor.step('finishing', () =>
    run('finishImport', 'Account for every row and hand the HFiles over', load),
  );
  if (result) return result;
  supervisor.takeUp({ ...queue, resumed });
  return loadQueue(supervisor, queue);
}
