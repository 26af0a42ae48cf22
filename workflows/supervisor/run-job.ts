import {
  ApplicationFailure,
  continueAsNew,
  isCancellation,
  metricMeter,
  workflowInfo,
} from '@temporalio/workflow';
import type { AnyInput } from '../../contract/activities';
import {
  combineResults,
  isFinalError,
  loadedBefore,
  meansNoNewFiles,
} from '../../contract/combine-results';
import { fieldsOf } from '../../contract/fields';
import type { BulkLoadResult } from '../../contract/types';
import { messageOf } from '../../lib/errors';
import { liftFailure } from './failures';
import { Supervisor, type Settle, type SupervisorState } from './supervisor';

/** What a run hands to its successor when its history grows long. */
export interface Handover {
  state?: SupervisorState;
  earlier?: BulkLoadResult;
}

/**
 * Runs `job` under a supervisor, and reports how it ended. If the job only finished what an earlier
 * run had left, it is run again for the files that are new.
 */
export async function runJob<Input extends AnyInput>(
  given: { input: Input; handover?: Handover; settle: Settle },
  job: (supervisor: Supervisor<Input>) => Promise<BulkLoadResult>,
): Promise<BulkLoadResult> {
  const input = argumentOf(given.input);
  // A caller's second argument is no handover.
  const inherited = workflowInfo().continuedFromExecutionRunId ? given.handover : undefined;
  let earlier = inherited?.earlier;
  const supervisor = new Supervisor(input, inherited?.state, given.settle, (state) =>
    continueAsNew(input, { state, earlier } satisfies Handover),
  );
  supervisor.progress.noteInput(input);
  try {
    for (;;) {
      earlier = combineResults(earlier, await job(supervisor));
      if (!supervisor.state.queue?.resumed && !supervisor.hasMore) break;
      supervisor.setQueue(undefined);
    }
  } catch (error) {
    if (isCancellation(error)) await supervisor.settleCancelled();
    const failure = liftFailure(error);
    if (!(failure instanceof ApplicationFailure)) throw error;
    const { message, type } = failure;
    if (!earlier || !meansNoNewFiles(type)) {
      supervisor.progress.setState('failed');
      metricMeter
        .createCounter('hbase_bulkload_failed', undefined, 'Jobs that ended with an error')
        .add(1, { table: String(input.table), code: type ?? 'Unexpected' });
      const dir = !isFinalError(type) && supervisor.state.queue?.load.journalDir;
      const kept = `\nFiles not yet loaded are kept in ${dir}; running the load again continues with them.`;
      throw ApplicationFailure.nonRetryable(
        loadedBefore(earlier) + message + (dir ? kept : ''),
        type,
      );
    }
  }
  supervisor.progress.setState('completed');
  return earlier;
}

/** Only sees that it is an object. The first activity checks its fields. */
function argumentOf<Input>(given: Input): Input {
  try {
    return fieldsOf(given);
  } catch (error) {
    throw ApplicationFailure.nonRetryable(messageOf(error), 'InvalidInput');
  }
}
