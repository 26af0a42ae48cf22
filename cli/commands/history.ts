import { historyOptions } from '../../contract/options';
import type { HistoryEntry } from '../../contract/types';
import { count } from '../../lib/text';
import { valuesOf } from '../options/flags';
import { columns, printResult, tell } from '../output/output';
import { askWorker, type JobFlags } from '../session/act-on-job';

const HEADS = [
  'STARTED',
  'ID',
  'RUN',
  'USER',
  'SOURCE',
  'OUTCOME',
  'ROWS',
  'CELLS',
  'REJECTS',
  'TOOK',
  'REASON',
];

export async function run(table: string | undefined, flags: JobFlags): Promise<number> {
  const query = { ...valuesOf(historyOptions, flags), table };
  const page = await askWorker(flags, (client) => client.history(query));
  for (const notice of page.notices) tell(`Note: ${notice}`);
  const lines = columns([HEADS, ...page.runs.map(cellsOf)]);
  const text =
    page.runs.length > 0
      ? lines.join('\n')
      : 'No runs. If you expect some, check the table, the filters and --work-dir.';
  return printResult(flags.json, page, text);
}

function cellsOf(run: HistoryEntry): string[] {
  const { startedAt, id, number, user, source, outcome, rows, cells, seconds } = run;
  const rejects = run.quarantined ? count(run.quarantined, 'file') : run.rowsRejected;
  const took = seconds === undefined ? undefined : `${seconds.toFixed(1)} s`;
  const started = startedAt.replace(/\.\d+/, '');
  return [
    started,
    id,
    number,
    user,
    source,
    outcome,
    rows,
    cells,
    rejects,
    took,
    run.reason ?? '',
  ].map((cell) => String(cell ?? '-'));
}
