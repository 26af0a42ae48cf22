import { ApplicationFailure, isCancellation, workflowInfo } from '@temporalio/workflow';
import type { AnyInput } from '../contract/activities';
import type { BulkLoadResult } from '../contract/types';
import { tidyLanding } from './activities';
import { liftFailure } from './supervisor/failures';
import type { Supervisor } from './supervisor/supervisor';

/** How often one run starts again because a producer has replaced a file under it. */
const MAX_CHANGES = 3;
/** Keeps the result, which lists a receipt for each, within a payload. The next run takes the rest. */
const MAX_JOURNALS = 1000;

type Job<Input extends AnyInput> = (supervisor: Supervisor<Input>) => Promise<BulkLoadResult>;

/**
 * With `landing`, tidies the directory after each journal, and asks for another while files are left
 * that were ready when the run began. One journal takes the good files, or one batch, or sets bad
 * files aside.
 */
export function withLanding<Input extends AnyInput>(job: Job<Input>): Job<Input> {
  return async function takeNext(supervisor): Promise<BulkLoadResult> {
    const { input } = supervisor;
    if (!input.landing || input.dryRun) return job(supervisor);
    const startedAtMs = workflowInfo().startTime.getTime();
    const run = (supervisor.state.landing ??= { startedAtMs, journals: 0, changes: 0 });
    const request = { job: input, startedAtMs: run.startedAtMs };
    let result: BulkLoadResult;
    try {
      result = await job(supervisor);
    } catch (error) {
      const failure = liftFailure(error);
      if (isCancellation(error) || !(failure instanceof ApplicationFailure)) throw error;
      // The gauges should show what a failing job leaves waiting.
      await tidyLanding(request, 1).catch(ignoreFailure);
      if (failure.type !== 'SourceChanged' || ++run.changes > MAX_CHANGES) throw error;
      supervisor.setQueue(undefined);
      return takeNext(supervisor);
    }
    const { waiting, isDue, notices } = await supervisor.step('finishing', () =>
      tidyLanding(request),
    );
    const { queue } = supervisor.state;
    const { quarantined = 0 } = result;
    if (queue?.isSetAside && result.totals.skipped === 0) run.changes++;
    const mayGoOn = run.changes <= MAX_CHANGES && ++run.journals < MAX_JOURNALS;
    supervisor.hasMore = mayGoOn && !!queue && waiting > 0 && (isDue || !!queue.isSetAside);
    return { ...result, quarantined, waiting, notices: [...result.notices, ...notices] };
  };
}

function ignoreFailure(error: unknown): void {
  if (isCancellation(error)) throw error;
}
