import {
  ApplicationFailure,
  continueAsNew,
  isCancellation,
  workflowInfo,
} from '@temporalio/workflow';
import { liftFailure } from '../activities';
import type { AnyInput, Discovery, Queue } from '../../contract/activities';
import {
  combineResults,
  isFinalError,
  loadedBefore,
  meansNoNewFiles,
} from '../../contract/combine-results';
import { Supervisor, type SupervisorState } from './supervisor';
import type { BulkLoadResult } from '../../contract/types';

/** What a run hands to its successor when its history grows long. */
export interface Handover {
  state?: SupervisorState;
  earlier?: BulkLoadResult;
}

/** Finishes any queue that an earlier run has left, and then one of the files that are new. */
export async function workThroughQueues<Input extends AnyInput>(
  input: Input,
  handover: Handover | undefined,
  discover: (input: Input) => Promise<Discovery>,
  finish: (supervisor: Supervisor, queue: Queue) => Promise<BulkLoadResult>,
): Promise<BulkLoadResult> {
  // A caller's second argument is no handover.
  const inherited = workflowInfo().continuedFromExecutionRunId ? handover : undefined;
  const state = inherited?.state;
  let earlier = inherited?.earlier;
  // Whatever the caller sent is checked by the first activity.
  const supervisor = new Supervisor({ ...input }, state, (next) =>
    continueAsNew(input, { state: next, earlier } satisfies Handover),
  );
  supervisor.progress.introduce(supervisor.input);
  let queue = state?.queue;
  if (queue) supervisor.progress.startQueue(queue, input);
  try {
    for (;;) {
      let result: BulkLoadResult | undefined;
      if (!queue) {
        ({ queue, result } = await supervisor.step('checking', () =>
          discover(supervisor.tunedInput),
        ));
        supervisor.takeUp(queue);
      }
      earlier = combineResults(earlier, queue ? await finish(supervisor, queue) : result!);
      if (!queue?.resumed) break;
      supervisor.takeUp((queue = undefined));
    }
  } catch (error) {
    if (isCancellation(error)) await supervisor.settleCancelled();
    const failure = liftFailure(error);
    if (!(failure instanceof ApplicationFailure)) throw error;
    if (!earlier || !meansNoNewFiles(failure.type)) {
      supervisor.progress.setState('failed');
      throw explain(failure, queue, earlier);
    }
  }
  supervisor.progress.setState('completed');
  return earlier;
}

/** Adds where the files are. */
function explain(
  { message, type }: ApplicationFailure,
  queue: Queue | undefined,
  earlier: BulkLoadResult | undefined,
): ApplicationFailure {
  const whereabouts =
    queue && !isFinalError(type)
      ? `\nFiles not yet loaded are kept in ${queue.load.journalDir}; running the load again continues with them.`
      : '';
  return ApplicationFailure.nonRetryable(loadedBefore(earlier) + message + whereabouts, type);
}
