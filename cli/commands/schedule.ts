import type { Command } from 'commander';
import type { CommandClient } from '../../client/command-client';
import type { BulkLoadStatus, ScheduleListing, ScheduleTimes } from '../../client/types';
import { describeHalt, howToRetry } from '../../client/wording';
import type { AnyInput } from '../../contract/activities';
import { DEFAULT_TASK_QUEUE } from '../../contract/names';
import { invalidInput } from '../../lib/errors';
import { count } from '../../lib/text';
import { settingsOptions, type Flags } from '../options/flags';
import { columns, printResult, reportError, tell } from '../output/output';
import { createProgram } from '../program';
import type { StartFlags } from '../session/run-job';
import { withClient } from '../temporal/connect';
import { configuredTemporal } from '../temporal/settings';
import { inputOf as importInput } from './import';
import { inputOf as loadInput } from './load';

const HEADS = ['ID', 'STATE', 'WHEN', 'NEXT', 'TABLE', 'SOURCE', 'LAST RESULT'];

/** @param words the schedule's flags, and then a whole `load` or `import` command */
export async function create(
  id: string,
  words: string[],
  _: unknown,
  command: Command,
): Promise<number> {
  // The flags that follow the ID have come here unread.
  const { operands, unknown } = command.parseOptions(words);
  const times = command.opts<ScheduleTimes & Flags>();
  const { job, flags: own } = parseJobCommand([...operands, ...unknown]);
  if ('timeZone' in job && times.timeZone === undefined && times.cron !== undefined) {
    tell('Note: the cron line is in UTC. For another zone, give --time-zone before import too.');
  }
  const { json, profile, dataConverter } = times;
  const flags = { json, profile, dataConverter, ...own };
  try {
    if (flags.mappers !== undefined) {
      throw invalidInput(
        '--mappers',
        'the workers run the mappers',
        'Pass it to hbase-bulkload worker.',
      );
    }
    return await withSchedules(flags, async (client) => {
      const { taskQueue = DEFAULT_TASK_QUEUE, searchAttributes } = flags;
      client.configure({ taskQueue, searchAttributes });
      const made = await client.schedule(id, job, times, settingsOptions(flags));
      if (!(await client.hasPoller(taskQueue)))
        tell(`Note: no worker is polling task queue ${taskQueue}.`);
      const next = made.nextAt
        ? `Its first run is at ${made.nextAt}.`
        : `It is ${made.state === 'paused' ? 'paused' : 'never due'}.`;
      return printResult(flags.json, made, `Created schedule ${id}. ${next}`);
    });
  } catch (error) {
    return reportError(error, flags.json, { id });
  }
}

export function list(id: string | undefined, flags: Flags): Promise<number> {
  return withSchedules(flags, async ({ schedules: all }) => {
    const schedules = id === undefined ? await all.list() : [await all.describe(id)];
    const lines = [...columns([HEADS, ...schedules.map(cellsOf)]), ...schedules.flatMap(troubleOf)];
    return printResult(
      flags.json,
      { schedules },
      schedules.length > 0 ? lines.join('\n') : 'No schedules.',
    );
  });
}

export const pause = change('pause', 'paused', 'Paused. A run that has started goes on.');
export const resume = change('resume', 'resumed', 'Resumed.');
export const trigger = change(
  'trigger',
  'triggered',
  'Triggered. It starts once no other run of this schedule is open.',
);
const remove = change('delete', 'deleted', 'Deleted. A run that has started goes on.');
export { remove as delete };

export function backfill(id: string, flags: Flags & { from: string; to: string }): Promise<number> {
  return withSchedules(flags, async ({ schedules }) => {
    await schedules.backfill(id, flags.from, flags.to);
    return printResult(
      flags.json,
      { id, outcome: 'triggered' },
      'Triggered. The runs start one after another, and hbase-bulkload status lists them.',
    );
  });
}

function change(
  verb: 'pause' | 'resume' | 'trigger' | 'delete',
  outcome: string,
  text: string,
): (id: string, flags: Flags) => Promise<number> {
  return (id, flags) =>
    withSchedules(flags, async ({ schedules }) => {
      await schedules[verb](id);
      return printResult(flags.json, { id, outcome }, text);
    });
}

function withSchedules(
  flags: Flags,
  work: (client: CommandClient) => Promise<number>,
): Promise<number> {
  const configured = configuredTemporal(flags);
  if (configured) return withClient(configured, work);
  const reason = 'the embedded Temporal ends with each command, so it would start no run';
  throw invalidInput('schedule', reason, 'Set TEMPORAL_ADDRESS, and run hbase-bulkload worker.');
}

function parseJobCommand([name, ...words]: string[]): { job: AnyInput; flags: StartFlags } {
  const command = createProgram(() => undefined).commands.find((other) => other.name() === name);
  if (!command || (name !== 'load' && name !== 'import')) {
    const reason = `it needs load or import after its own options${name ? `, and got ${name}` : ''}`;
    throw invalidInput('schedule create', reason, "The job's options go after load or import.");
  }
  const misplaced = words.find((word) => /^--(every|cron|paused)(=|$)/.test(word));
  if (misplaced) {
    throw invalidInput(misplaced, "it is the schedule's option", `Put it before ${name}.`);
  }
  const flags = command
    .action(() => undefined)
    .parse(words, { from: 'user' })
    .opts<StartFlags>();
  const { args } = command;
  return {
    job: name === 'load' ? loadInput(args[0], args[1], flags) : importInput(args, flags),
    flags,
  };
}

function cellsOf({
  id,
  state,
  when = '',
  nextAt = '',
  table,
  source,
  running,
  last,
}: ScheduleListing): string[] {
  const isHeldUp = running?.state === 'stuck' || running?.state === 'paused';
  const shown = isHeldUp ? 'held up' : running && state === 'active' ? 'running' : state;
  return [
    id,
    shown,
    when,
    nextAt.replace('.000', ''),
    table,
    source,
    last ? briefly(last) : 'none',
  ];
}

function briefly({ state, startedAt, result }: BulkLoadStatus): string {
  const { outcome = state, imported, totals, quarantined } = result ?? {};
  const amount = imported ? count(imported.rowsImported, 'row') : count(totals?.cells ?? 0, 'cell');
  const what = outcome === 'loaded' ? `loaded ${amount}` : outcome;
  return `${startedAt.replace(/\.\d+/, '')} ${what}${quarantined ? `, ${quarantined} quarantined` : ''}`;
}

function troubleOf({ id, running, failed }: ScheduleListing): string[] {
  if (running?.state === 'stuck' || running?.state === 'paused') {
    const { obstacles = [], unloaded, state, startedAt } = running;
    const advice =
      state === 'stuck' ? [...describeHalt({ obstacles, unloaded }), howToRetry(running.id)] : [];
    return [
      '',
      `${id}: its run ${running.id} from ${startedAt} is ${state}, and holds up the later ones.`,
      ...advice,
    ];
  }
  if (running?.hasWorker === false)
    return ['', `${id}: no worker is polling task queue ${running.taskQueue}.`];
  return failed.flatMap((run) => ['', `${id}: its run ${run.id} failed. ${run.error!.message}`]);
}
