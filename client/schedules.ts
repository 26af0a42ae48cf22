// Temporal Schedules that start a load or an import.
import {
  isGrpcServiceError,
  ScheduleAlreadyRunning,
  ScheduleNotFoundError,
  ScheduleOverlapPolicy,
  type ScheduleDescription,
  type ScheduleHandle,
  type ScheduleSpec,
} from '@temporalio/client';
import pMap from 'p-map';
import type { AnyInput } from '../contract/activities';
import { replaceDates, withDates } from '../contract/dates';
import {
  DATED_WORKFLOW,
  IMPORT_WORKFLOW,
  isImport,
  LOAD_WORKFLOW,
  sourceOf,
} from '../contract/names';
import { BulkLoadError, invalidInput, orElse } from '../lib/errors';
import { parseDuration, parseTime } from '../lib/times';
import { CALL_TIMEOUT_MS } from './describe';
import { toLoadError } from './failures';
import { workflowOptions } from './start';
import { loadStatus } from './status';
import type {
  BulkLoadSchedules,
  BulkLoadStatus,
  ClientContext,
  ScheduleListing,
  ScheduleTimes,
} from './types';

const OUR_WORKFLOWS = [LOAD_WORKFLOW, IMPORT_WORKFLOW, DATED_WORKFLOW];
/** gRPC's INVALID_ARGUMENT. */
const REFUSED = 3;

/** Checks a job and spells it as a worker needs it. */
type Identify = (job: AnyInput) => Promise<AnyInput>;

export class Schedules implements BulkLoadSchedules {
  constructor(
    private readonly context: ClientContext,
    private readonly identify: Identify,
  ) {}

  async create(id: string, given: AnyInput, times: ScheduleTimes): Promise<ScheduleListing> {
    const { timeZone = 'UTC', every, cron, paused } = times;
    const spec = specOf(times);
    const dates: string[] = [];
    // To a file system, a date's own punctuation may be no part of a path.
    const masked = replaceDates(
      await checkable(given),
      (date) => `DATE${dates.push(date) - 1}HERE`,
    );
    const checked = JSON.stringify(await this.identify(masked));
    const job = JSON.parse(
      checked.replace(/DATE(\d+)HERE/g, (mask, index: number) =>
        JSON.stringify(dates[index] ?? mask).slice(1, -1),
      ),
    ) as AnyInput;
    withDates(job, new Date(), timeZone);

    const { workflowType, ...options } = workflowOptions(this.context, job);
    const isDated = dates.length > 0;
    const start = isDated
      ? { workflowType: DATED_WORKFLOW, args: [{ job, timeZone }] }
      : { workflowType };
    await this.ask(id, () =>
      this.context.client.schedule.create({
        scheduleId: id,
        spec,
        action: { type: 'startWorkflow', workflowId: id, ...options, ...start },
        // Each date has a source of its own, so its run waits. Otherwise the next run takes all.
        policies: { overlap: isDated ? 'BUFFER_ALL' : 'SKIP', catchupWindow: '365 days' },
        state: { paused },
        memo: { when: cron === undefined ? `every ${every}` : `${cron} (${timeZone})` },
      }),
    );
    return this.describe(id);
  }

  async list(): Promise<ScheduleListing[]> {
    const ids: string[] = [];
    await this.ask('list', async () => {
      for await (const { scheduleId, action } of this.context.client.schedule.list()) {
        if (OUR_WORKFLOWS.includes(action?.workflowType ?? '')) ids.push(scheduleId);
      }
    });
    const describe = (id: string): Promise<ScheduleListing[] | ScheduleListing> =>
      this.describe(id).catch(orElse([], 'NotFound'));
    return (await pMap(ids.sort(), describe, { concurrency: 8 })).flat();
  }

  async describe(id: string): Promise<ScheduleListing> {
    const { action, state, info, memo } = await this.read(id);
    const [argument] = action.args as [AnyInput & { job?: AnyInput }];
    const job = argument.job ?? argument;
    const runs: BulkLoadStatus[] = [];
    const hasEnded = (run: BulkLoadStatus): boolean => (run.result ?? run.error) !== undefined;
    for (const { action: started } of info.recentActions.toReversed()) {
      // Its history may have expired, or no worker has yet filled in its date.
      const { workflowId } = started.workflow;
      const run = await loadStatus(this.context.client, workflowId).catch(
        orElse(undefined, 'NotFound'),
      );
      if (run && !runs.some(({ id }) => id === run.id)) runs.push(run);
      // A later run makes up for a failed one, unless each has a date of its own.
      if (run && hasEnded(run) && !argument.job) break;
    }
    return {
      id,
      when: memo?.when as string | undefined,
      source: sourceOf(job),
      table: job.table,
      state: state.paused ? 'paused' : 'active',
      nextAt: state.paused ? undefined : info.nextActionTimes[0]?.toISOString(),
      skipped: info.numActionsSkippedOverlap,
      running: runs.find((run) => !hasEnded(run)),
      last: runs.find(hasEnded),
      failed: runs.filter((run) => run.error),
    };
  }

  pause(id: string): Promise<void> {
    return this.change(id, (handle) => handle.pause());
  }

  resume(id: string): Promise<void> {
    return this.change(id, (handle) => handle.unpause());
  }

  trigger(id: string): Promise<void> {
    return this.change(id, (handle) => handle.trigger(ScheduleOverlapPolicy.BUFFER_ALL));
  }

  async backfill(id: string, from: string, to: string): Promise<void> {
    const [start, end] = [parseTime('--from', from), parseTime('--to', to)];
    if (end <= start)
      throw invalidInput(
        `--to ${to}`,
        'it is not after --from',
        'Runs are started up to that time, but not at it.',
      );
    if (end.getTime() > Date.now() + 86_400_000)
      throw invalidInput(`--to ${to}`, 'it is in the future', 'Backfill only runs that were due.');
    // Temporal includes both ends.
    const range = {
      start,
      end: new Date(end.getTime() - 1),
      overlap: ScheduleOverlapPolicy.BUFFER_ALL,
    };
    await this.change(id, (handle) => handle.backfill(range));
  }

  delete(id: string): Promise<void> {
    return this.change(id, (handle) => handle.delete());
  }

  private async read(id: string): Promise<ScheduleDescription> {
    const description = await this.ask(id, (handle) => handle.describe());
    const { workflowType } = description.action;
    if (OUR_WORKFLOWS.includes(workflowType)) return description;
    const reason = `it starts a ${workflowType}, not a bulk load`;
    throw new BulkLoadError('NotFound', {
      subject: `schedule ${id}`,
      reason,
      remedy: 'Check the ID.',
    });
  }

  /** The namespace may hold other people's Schedules too. */
  private async change(id: string, call: (handle: ScheduleHandle) => Promise<void>): Promise<void> {
    await this.read(id);
    await this.ask(id, call);
  }

  private ask<T>(id: string, call: (handle: ScheduleHandle) => Promise<T>): Promise<T> {
    const { client } = this.context;
    return client
      .withDeadline(Date.now() + CALL_TIMEOUT_MS, () => call(client.schedule.getHandle(id)))
      .catch((error: unknown) => {
        throw toScheduleError(id, error);
      });
  }
}

function specOf({ every, cron, timeZone }: ScheduleTimes): ScheduleSpec {
  if ((every === undefined) === (cron === undefined)) {
    throw invalidInput('schedule', 'it needs either --every or --cron', 'Give one of them.');
  }
  let timezone: string;
  try {
    timezone = new Intl.DateTimeFormat('en', { timeZone: timeZone ?? 'UTC' }).resolvedOptions()
      .timeZone;
  } catch {
    throw invalidInput(
      `--time-zone ${timeZone}`,
      'no such zone is known',
      'Give a name such as Europe/Oslo.',
    );
  }
  if (cron !== undefined) return { cronExpressions: [cron], timezone };
  const ms = parseDuration('--every', every!);
  if (ms >= 1000) return { intervals: [{ every: ms }], timezone };
  throw invalidInput(`--every ${every}`, 'it is less than a second');
}

/** Refuses what makes no sense unattended. */
async function checkable(given: AnyInput): Promise<AnyInput> {
  const [{ parseJob }, { isLocalSpelling }] = await Promise.all([
    import('../contract/parse-job.js'),
    import('../lib/fs/spelling.js'),
  ]);
  const job = parseJob(given);
  if (job.dryRun)
    throw invalidInput('--dry-run', 'a scheduled run would load nothing', 'Try the job by itself.');
  const local = (isImport(job) ? job.inputs : [job.source]).find(isLocalSpelling);
  if (local === undefined) return job;
  throw invalidInput(
    local,
    'a scheduled run has no command to upload local files',
    'Put them on HDFS.',
  );
}

function toScheduleError(id: string, error: unknown): unknown {
  const subject = `schedule ${id}`;
  if (error instanceof ScheduleNotFoundError) {
    const remedy = 'Check the ID and the Temporal settings.';
    return new BulkLoadError('NotFound', {
      subject,
      reason: 'Temporal has no such Schedule',
      remedy,
    });
  }
  if (error instanceof ScheduleAlreadyRunning) {
    const remedy = 'Choose another ID, or delete it first. What it has loaded is not loaded again.';
    return new BulkLoadError('AlreadyExists', { subject, reason: 'it exists already', remedy });
  }
  const { cause } = error as Error;
  const refusal = isGrpcServiceError(cause) && +cause.code === REFUSED ? cause.details : undefined;
  const details = error instanceof TypeError ? error.message : refusal;
  return details
    ? invalidInput(subject, `Temporal refuses it (${details})`, undefined, error)
    : toLoadError(id, error);
}
