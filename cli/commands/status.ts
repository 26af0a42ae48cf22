import type { CommandClient } from '../../client/command-client';
import type { BulkLoadStatus } from '../../client/types';
import { describeHalt, howToRetry } from '../../client/wording';
import { count } from '../../lib/text';
import type { Flags } from '../options/flags';
import { columns, EXIT, printResult, tell } from '../output/output';
import { holdUps, renderProgress, renderResult } from '../output/render';
import { withClient } from '../temporal/connect';
import { configuredTemporal } from '../temporal/settings';

const LISTED_LOADS = 20;
const EXIT_FOR = {
  running: EXIT.running,
  stuck: EXIT.halted,
  paused: EXIT.halted,
  completed: EXIT.ok,
  failed: EXIT.failed,
  cancelled: EXIT.failed,
};

export function run(id: string | undefined, flags: Flags): Promise<number> {
  const configured = configuredTemporal(flags);
  return withClient(configured, async (client) => {
    if (id === undefined) return list(client, flags);
    const status = await client.status(id);
    // The embedded Temporal has a worker only while a command runs, so its absence is no problem.
    const lines = render(
      configured || status.hasWorker ? status : { ...status, hasWorker: undefined },
    );
    if (!configured && status.state === 'running' && !status.progress) {
      lines.push('No command is working on it. Run the same load again to continue it.');
    }
    printResult(flags.json, status, lines.join('\n'));
    return EXIT_FOR[status.state];
  });
}

async function list(client: CommandClient, { json }: Flags): Promise<number> {
  const loads = await client.list(LISTED_LOADS);
  const rows = loads.map((l) => [l.id, l.state, l.startedAt, l.table ?? '', l.source ?? '']);
  const table = columns([['ID', 'STATE', 'STARTED', 'TABLE', 'SOURCE'], ...rows]);
  printResult(json, { loads }, loads.length > 0 ? table.join('\n') : 'No loads yet.');
  const undecodable = loads.flatMap((load) => load.undecodable ?? []);
  if (undecodable.length > 0) {
    const which = count(undecodable.length, 'load');
    tell(
      `Note: ${which} could not be read. One that is listed as running without a table may be stuck or paused.\n${undecodable[0]}`,
    );
  }
  return EXIT.ok;
}

function render(status: BulkLoadStatus): string[] {
  const { state, progress, result, error, obstacles = [], unloaded } = status;
  const facts = [
    ['Load:', status.id],
    ['Source:', status.source ?? result?.source],
    ['Table:', status.table ?? result?.table],
    ['Started:', status.startedAt],
    ['State:', state],
    ['Progress:', progress && `${progress.percent}% ${renderProgress(progress)}`],
  ].filter((row): row is string[] => row[1] !== undefined);
  return [
    ...columns(facts),
    ...((progress ?? result)?.notices.map((notice) => `Note: ${notice}`) ?? []),
    ...holdUps(status),
    ...(state === 'stuck' ? [...describeHalt({ obstacles, unloaded }), howToRetry(status.id)] : []),
    ...(result ? [renderResult(result, status.id)] : []),
    ...(error ? [`Error: ${error.message}`] : []),
  ];
}
