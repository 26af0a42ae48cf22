import {
  ApplicationFailure,
  CancellationScope,
  condition,
  defineQuery,
  metricMeter,
  setHandler,
  workflowInfo,
} from '@temporalio/workflow';
import { sum } from '../../lib/lists';
import { refusalIn, run } from '../activities';
import type {
  AnyInput,
  LoadRef,
  Queue,
  Refusal,
  Round,
  TaskResult,
  TaskSummary,
} from '../../contract/activities';
import { handleMessages, type Controls } from './controls';
import { DEFAULT_LIMITS, DEFAULT_STUCK_MINUTES, withLimits } from '../../contract/limits';
import { STATUS_QUERY } from '../../contract/names';
import { isRewrite, Progress } from './progress';
import { isFinalError } from '../../contract/combine-results';
import { runWithin } from './task-pool';
import {
  freshStall,
  isOverdue,
  judgeRound,
  obstaclesOf,
  type StuckLimits,
  type Stall,
} from './stall';
import { taskSummary } from '../../contract/summaries';
import type { BulkLoadProgress, Obstacle, Unloaded } from '../../contract/types';

const ACTIVITY_FOR = {
  load: 'tryAtomicRegionLoad',
  split: 'splitFiles',
  merge: 'mergeFiles',
  confirm: 'confirmFiles',
  checksum: 'checksumFiles',
  compare: 'compareCells',
  sort: 'sortRows',
  mergeRuns: 'mergeRuns',
  write: 'writeHFiles',
} as const;

export interface SupervisorState {
  controls: Controls;
  stall: Stall;
  queue?: Queue;
  /** A journal whose claim a fault has interrupted. */
  claiming?: LoadRef;
}

/** Runs a load's activities within its limits, and waits, parks or pauses when it must. */
export class Supervisor<Input extends AnyInput = AnyInput> {
  readonly state: SupervisorState;
  readonly progress: Progress;
  private readonly overloaded = new Set<string>();

  constructor(
    readonly input: Input,
    inherited: SupervisorState | undefined,
    /** Goes on in a new run, with an empty history. */
    private readonly handOver: (state: SupervisorState) => Promise<never>,
  ) {
    const limits = withLimits(DEFAULT_LIMITS, input);
    const controls = { limits, paused: false, retry: false, unpark: true, accept: false };
    this.state = inherited ?? { controls, stall: freshStall() };
    this.progress = new Progress(this.state.controls);
    setHandler(defineQuery<BulkLoadProgress>(STATUS_QUERY), () => this.progress.snapshot());
    handleMessages(this.state.controls, () => this.progress.setPhase());
  }

  get tunedInput(): Input {
    return { ...this.input, ...this.state.controls.limits };
  }

  /** Repeats one activity until it succeeds. Before files are claimed, a permanent fault fails. */
  async step<T>(
    phase: BulkLoadProgress['phase'] | undefined,
    activity: () => Promise<T>,
  ): Promise<T> {
    for (;;) {
      // A new run would not know of a cancellation.
      if (
        workflowInfo().continueAsNewSuggested &&
        !CancellationScope.current().consideredCancelled
      ) {
        await this.handOver(this.state);
      }
      await this.whilePaused();
      this.progress.setPhase(phase);
      try {
        return await activity();
      } catch (error) {
        const refusal = refusalIn(error);
        const { code, retryable, claiming } = refusal;
        if (claiming && !this.state.claiming) this.progress.noteJournal(claiming);
        this.state.claiming ??= claiming;
        const hasFiles = this.state.queue ?? this.state.claiming;
        if (isFinalError(code) || !(retryable || hasFiles)) throw error;
        await this.afterSetback([refusal]);
      }
    }
  }

  takeUp(queue: Queue | undefined): void {
    this.state.queue = queue;
    this.state.claiming = undefined;
    this.advance();
    if (queue) this.progress.startQueue(queue, this.input);
  }

  /** Asks for the next round, in which parked files are offered again if a person has asked. */
  nextRound(plan: (unpark: boolean) => Promise<Round>): Promise<Round> {
    const { controls } = this.state;
    return this.step('grouping', async () => {
      const { unpark } = controls;
      controls.unpark = controls.retry = false;
      let round: Round | undefined;
      try {
        return (round = await plan(unpark));
      } finally {
        controls.unpark ||= unpark && !round?.isNew;
      }
    });
  }

  /** Runs the round's tasks, then waits if they got nowhere. True if nothing is left to do. */
  async runRound(round: Round): Promise<boolean> {
    const { controls } = this.state;
    this.progress.startRound(round);
    if (round.isNew && !round.tasks.some(({ kind }) => kind === 'confirm')) controls.accept = false;
    let [overdue, replan] = [false, false];
    const schedule = {
      limits: () => controls.limits,
      shouldStop: () =>
        controls.paused || overdue || replan || workflowInfo().continueAsNewSuggested,
      overloaded: this.overloaded,
    };
    let rewrites = round.tasks.filter(isRewrite).length;
    const results = await runWithin(schedule, round.tasks, async (task) => {
      const result = await this.runTask(task, rewrites);
      if (isRewrite(task)) rewrites--;
      overdue = isOverdue(this.state.stall, this.stuckLimits);
      replan ||= result.replan ?? false;
      return result;
    });

    const refusals = [...results.flatMap((r) => r.refusals), ...round.blocked];
    const ranAll = results.length === round.tasks.length;
    this.progress.setObstacles(obstaclesOf(refusals));
    if (ranAll && !round.more && refusals.length + sumOfQueued(results) === 0) return true;
    // Tasks that were not started may yet get somewhere.
    const gotNowhere = ranAll && !results.some((result) => result.advanced);
    if ((gotNowhere || overdue) && refusals.length > 0) await this.afterSetback(refusals);
    return false;
  }

  /** Fences the load's calls, and notes where its files are. */
  async settleCancelled(): Promise<void> {
    this.progress.setObstacles([]);
    const unloaded = await CancellationScope.nonCancellable(() => this.settle(Infinity));
    this.progress.setState('cancelled', unloaded);
  }

  private get stuckLimits(): StuckLimits {
    return {
      minutes: this.input.stuckAfterMinutes ?? DEFAULT_STUCK_MINUTES,
      refusedRounds: this.state.queue?.maxRefusedRounds ?? 0,
    };
  }

  /** @param rewrites how many of the round's tasks still share the limit on bytes */
  private async runTask(task: TaskSummary, rewrites: number): Promise<TaskResult> {
    const { limits, accept } = this.state.controls;
    const { concurrency, maxMegabytesPerSecond } = limits;
    const share =
      isRewrite(task) && (1e6 * maxMegabytesPerSecond) / Math.min(concurrency, rewrites);
    const input = {
      load: this.state.queue!.load,
      task: task.ref,
      maxBytesPerSecond: share || undefined,
      accept: (accept && task.kind === 'confirm') || undefined,
    };
    const result = await run(ACTIVITY_FOR[task.kind], taskSummary(task), input).catch(
      (error: unknown): TaskResult => {
        const refusals = [refusalIn(error)];
        return { loadedFiles: 0, loadedBytes: 0, queuedFiles: 0, advanced: false, refusals };
      },
    );
    if (result.advanced) this.advance();
    else this.state.stall.setbacks++;
    this.progress.finishTask(task, result);
    return result;
  }

  private advance(): void {
    this.state.stall = freshStall();
  }

  private async afterSetback(refusals: Refusal[]): Promise<void> {
    const { controls, stall } = this.state;
    const verdict = judgeRound(stall, this.stuckLimits, refusals);
    this.progress.setObstacles('obstacles' in verdict ? verdict.obstacles : obstaclesOf(refusals));
    this.progress.setPhase('waiting');
    if ('obstacles' in verdict) await this.park(verdict.obstacles);
    else
      await condition(() => controls.retry || controls.paused, verdict.delayMs, {
        summary: 'Wait before trying again',
      });
    controls.retry = false;
  }

  private async park(obstacles: Obstacle[]): Promise<void> {
    const { controls } = this.state;
    const unloaded = await this.settle(1);
    // A person who has asked for a retry meanwhile has mended something that we have not tried.
    if (!controls.retry) {
      const [{ code }] = obstacles as [Obstacle];
      metricMeter
        .createCounter('hbase_bulkload_stuck', undefined, 'Times that a load got stuck')
        .add(1, { code });
      if (this.input.failWhenStuck ?? this.input.dryRun) {
        const lines = obstacles.map(({ cause, remedy }) =>
          [cause, remedy].filter(Boolean).join(' '),
        );
        throw ApplicationFailure.nonRetryable(lines.join('\n'), code);
      }
      controls.accept = false;
      this.progress.setState('stuck', unloaded);
      await condition(() => controls.retry || controls.paused);
      this.progress.setObstacles([]);
      this.progress.setState('running');
    }
    this.advance();
  }

  private async whilePaused(): Promise<void> {
    const { controls } = this.state;
    if (!controls.paused) return;
    this.progress.setState('paused');
    await condition(() => !controls.paused);
    this.progress.setState('running');
    this.advance();
  }

  /** `undefined` before files are claimed, and if HDFS is the obstacle. */
  private async settle(maxAttempts: number): Promise<Unloaded | undefined> {
    const load = this.state.queue?.load ?? this.state.claiming;
    if (!load) return undefined;
    try {
      return await run(
        'settleLoad',
        'Fence the calls and list what is not loaded',
        load,
        maxAttempts,
      );
    } catch (error) {
      const refusal = refusalIn(error);
      if (maxAttempts === Infinity) this.progress.setObstacles(obstaclesOf([refusal]));
      return undefined;
    }
  }
}

function sumOfQueued(results: TaskResult[]): number {
  return sum(results, (result) => result.queuedFiles);
}
