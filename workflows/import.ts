import type { Discovery, Queue } from '../contract/activities';
import type { BulkLoadResult, ImportInput } from '../contract/types';
import {
  finishImport,
  mergeRuns,
  partitionKeys,
  planImport,
  settleLoad,
  sortRows,
  writeHFiles,
} from './activities';
import { loadQueue } from './bulk-load';
import { withLanding } from './landing';
import { runJob, type Handover } from './supervisor/run-job';
import type { Supervisor } from './supervisor/supervisor';

/**
 * Sorts TSV or CSV into HFiles, and loads them into a table. Running it again with the same input,
 * under any workflow ID, finishes what is unfinished and imports only files that are new.
 */
export function hbaseImport(input: ImportInput): Promise<BulkLoadResult>;
export function hbaseImport(input: ImportInput, handover?: Handover): Promise<BulkLoadResult> {
  return runJob({ input, handover, settle: settleLoad }, withLanding(importNewFiles));
}

async function importNewFiles(supervisor: Supervisor<ImportInput>): Promise<BulkLoadResult> {
  const found = await supervisor.open((input) => planImport(input));
  // A run that has continued as new may have its HFiles already.
  const { queue, result } = found.queue?.isText ? await makeHFiles(supervisor, found.queue) : found;
  return result ?? loadQueue(supervisor, queue);
}

async function makeHFiles(supervisor: Supervisor, { load, resumed }: Queue): Promise<Discovery> {
  for (let isWritten = false; !isWritten;) {
    const round = await supervisor.step(undefined, () => partitionKeys(load));
    isWritten = await supervisor.runRound(round, (task) => {
      switch (task.kind) {
        case 'sort':
          return sortRows(task);
        case 'mergeRuns': // Only if there are more runs than a task can read at once.
          return mergeRuns(task);
        case 'write':
          return writeHFiles(task);
      }
    });
  }
  const made = await supervisor.step('finishing', () => finishImport(load));
  if (made.queue) supervisor.setQueue({ ...made.queue, resumed });
  return made;
}
