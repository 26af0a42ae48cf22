import type { Client } from '@temporalio/client';
import { describeHalt, howToRetry } from '../../client/failures';
import { recentLoads } from '../../client/listing';
import { loadStatus } from '../../client/status';
import type { BulkLoadStatus } from '../../client/types';
import { count } from '../../lib/text';
import type { JsonFlag, TemporalFlags } from '../options/options';
import { columns, EXIT, print, printJson, tell } from '../output/output';
import { holdUps, renderProgress, renderResult } from '../output/render';
import { acquireTemporal, connectClient } from '../temporal/connect';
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

export async function run(
  id: string | undefined,
  flags: TemporalFlags & JsonFlag,
): Promise<number> {
  const configured = configuredTemporal(flags);
  const temporal = await acquireTemporal(configured);
  try {
    const client = await connectClient(temporal);
    if (id === undefined) return await list(client, flags);
    const status = await loadStatus(client, id);
    if (flags.json) printJson(status);
    // The embedded Temporal has a worker only while a command runs, so its absence is no fault.
    else
      print(render(configured || status.hasWorker ? status : { ...status, hasWorker: undefined }));
    if (!flags.json && !configured && status.state === 'running' && !status.progress) {
      print('No command is working on it. Run the same load again to continue it.');
    }
    return EXIT_FOR[status.state];
  } finally {
    await temporal.release();
  }
}

async function list(client: Client, { json }: JsonFlag): Promise<number> {
  const loads = await recentLoads(client, LISTED_LOADS);
  const rows = loads.map((l) => [l.id, l.state, l.startedAt, l.table ?? '', l.source ?? '']);
  if (json) printJson({ loads });
  else if (loads.length === 0) print('No loads yet.');
  else print(columns([['ID', 'STATE', 'STARTED', 'TABLE', 'SOURCE'], ...rows]).join('\n'));
  const undecodable = loads.flatMap((load) => load.undecodable ?? []);
  if (undecodable.length > 0) {
    const which = count(undecodable.length, 'load');
    tell(
      `Note: ${which} could not be read. One that is listed as running without a table may be stuck or paused.\n${undecodable[0]}`,
    );
  }
  return EXIT.ok;
}

function render(status: BulkLoadStatus): string {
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
    ...(state === 'stuck' ? describeHalt({ obstacles, unloaded }) : []),
    ...(state === 'stuck' ? [howToRetry(status.id)] : []),
    ...(result ? [renderResult(result, status.id)] : []),
    ...(error ? [`Error: ${error.message}`] : []),
  ].join('\n');
}
