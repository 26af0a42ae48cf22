// Goes through the jobs of a work directory.
import { isJobName } from '../../contract/load-name';
import { listIfThere, type FileStatus } from '../../lib/fs';
import { count } from '../../lib/text';
import { assertTableAllowed, isTableAllowed } from '../common/allow-checks';
import { mapCalls, type StepContext } from '../common/context';
import { Findings } from '../common/findings';
import { JobHistory } from '../common/job/job-history';
import { resolveLoadDir, resolveWorkDir } from '../common/work-dir/work-dir';

const LISTED_PROBLEMS = 10;

export interface Visit {
  id: string;
  history: JobHistory;
  /** Absent if it has begun no journal. */
  table?: string;
}

/** Visits each job that the worker allows. One that cannot be read becomes a notice. */
export async function visitJobs(
  context: StepContext,
  wanted: { table?: string; workDir?: string },
  visit: (job: Visit) => Promise<void>,
): Promise<{ workDir: string; entries: FileStatus[]; notices: string[] }> {
  const { cluster, signal } = context;
  if (wanted.table !== undefined) assertTableAllowed(context, wanted.table);
  const workDir = await resolveWorkDir(context, wanted.workDir);
  const entries = await listIfThere({ fs: cluster.fs, path: workDir }, signal);
  const findings = new Findings();
  const ids = entries.map(({ name }) => name).filter((name) => isJobName(name, wanted.table));

  async function open(id: string): Promise<void> {
    context.report(`Reading ${id}`);
    const history = await JobHistory.read(
      context,
      await resolveLoadDir(context, wanted.workDir, id),
    );
    const { table } =
      (await history.findLast()) ?? (await history.unfinished?.opening.require()) ?? {};
    const isWanted =
      table === undefined
        ? (cluster.allow?.tables?.some((allowed) => isJobName(id, allowed)) ?? true)
        : isTableAllowed(context, table) && table === (wanted.table ?? table);
    if (isWanted) await visit({ id, history, table });
  }

  await mapCalls(ids, (id) => findings.check(() => open(id)));
  const { problems } = findings;
  const notices = problems.slice(0, LISTED_PROBLEMS).map((problem) => `Passed over ${problem}`);
  if (problems.length > notices.length) {
    notices.push(`Passed over ${count(problems.length - notices.length, 'more job')}.`);
  }
  return { workDir, entries, notices };
}
