import { loadOptions } from '../../contract/options';
import { valuesOf } from '../options/flags';
import { runJob, type StartFlags } from '../session/run-job';

export function run(source: string, table: string, flags: StartFlags): Promise<number> {
  return runJob({ source, table, ...valuesOf(loadOptions, flags) }, flags);
}
