import { invalidInput } from '../../lib/errors';
import type { AnyInput } from '../../contract/activities';
import {
  settingsOptions,
  type ClusterFlags,
  type JsonFlag,
  type LogFlag,
  type TemporalFlags,
} from '../options/options';
import { EXIT, print, printJson, reportFailure } from '../output/output';
import { renderResult } from '../output/render';
import { LoadRun } from '../session/run-job';
import { configuredTemporal } from '../temporal/settings';

/** The flags that are not fields of the workflow's input. */
export interface Flags extends ClusterFlags, TemporalFlags, JsonFlag, LogFlag {
  taskQueue?: string;
  detach?: boolean;
  searchAttributes?: boolean;
  mappers?: string;
}

export function run(source: string, table: string, flags: Flags): Promise<number> {
  return runToResult({ source, table, ...flags });
}

export async function runToResult(given: AnyInput & Flags): Promise<number> {
  const {
    conf,
    D,
    profile,
    dataConverter,
    json = false,
    logLevel,
    taskQueue,
    detach,
    searchAttributes,
    mappers,
    ...input
  } = given;
  const configured = configuredTemporal({ profile, dataConverter });
  if (detach && input.dryRun)
    throw invalidInput('--detach', 'a dry run starts nothing', 'Leave one of them out.');
  if (detach && !configured) {
    const remedy = 'Set TEMPORAL_ADDRESS and run hbase-bulkload worker, or leave it out.';
    throw invalidInput(
      '--detach',
      'the embedded Temporal and its worker end with this command',
      remedy,
    );
  }
  if (searchAttributes && !configured) {
    const remedy = 'Set TEMPORAL_ADDRESS, or leave it out.';
    const reason = 'the embedded Temporal has none registered';
    throw invalidInput('--search-attributes', reason, remedy);
  }
  const settings = settingsOptions({ conf, D });
  const load = new LoadRun({
    input,
    settings,
    configured,
    taskQueue,
    detach,
    searchAttributes,
    logLevel,
    mappers,
  });
  try {
    const result = await load.run();
    if (json) printJson({ id: load.id, ...(result ?? { outcome: 'started' }) });
    else print(result ? renderResult(result, load.id) : load.id!);
    return EXIT.ok;
  } catch (error) {
    return reportFailure(error, json, load);
  }
}
