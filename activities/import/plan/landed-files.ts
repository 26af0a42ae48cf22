// Chooses the files of a landing directory that one journal takes.
import type { ImportInput } from '../../../contract/types';
import type { BulkLoadError } from '../../../lib/errors';
import { FileFault } from '../../../lib/records';
import { mapCalls } from '../../common/context';
import { Findings } from '../../common/findings';
import { isLoaded } from '../../common/job/job-history';
import type { OpenContext } from '../../common/job/open-job';
import { checkMoves, openLanding } from '../../common/landing/landing';
import { isMovable } from '../../common/landing/move-away';
import { Triage, type Blame } from '../../common/landing/triage';
import { versionOf, type KnownMapper } from '../mapper-version';
import { listArrivals, type Arrival } from './arrivals';
import { redoneNotices } from './imported-before';
import { assertFinished } from './open-files';
import { readHeads, type Heads } from './read-heads';
import { findTables } from './table-formats';
import { MAX_FILES } from './walk';

export async function findLanded(
  context: OpenContext,
  input: ImportInput,
  mapper?: KnownMapper,
): Promise<Omit<Heads, 'firstOdd'> & { triage: Triage }> {
  const { findings, history, signal } = context;
  const landing = await openLanding(context, input);
  await findings.check(() => checkMoves(context, landing));
  const { arrivals, unreadable } = await listArrivals(context, landing, mapper);
  const due = arrivals.filter((file) => file.isReady && !file.takenBy).slice(0, MAX_FILES);
  const last = await history.findLast(isLoaded);
  const isProven = last !== undefined && (!mapper || last.mapperVersion === versionOf(mapper));
  const triage = new Triage(context, landing, isProven);
  for (const reason of unreadable) triage.leave(reason);

  // Each file is judged alone, and what is found about it is no problem of the others.
  const faults = new Map<string, BulkLoadError>();
  const own = new Findings((uri, error) => faults.set(uri, error));
  const closed: Arrival[] = [];
  const tables = await findTables(due, signal);
  for (const problem of tables.values()) triage.leave(problem);
  const tops = [...tables.keys()].map((uri) => uri.replace(/\/?$/, '/'));
  const plain = due.filter(({ uri }) => !tops.some((top) => uri.startsWith(top)));
  const checks = await mapCalls(plain, (file) =>
    own.checkFile(file.uri, () => assertFinished(file, signal)),
  );
  for (const file of checks) {
    if (file && landing.quarantine !== undefined && !isMovable(file.path)) {
      triage.leave(
        `${file.uri}: its name is too long for a move to quarantine. Shorten it to 234 bytes.`,
      );
    } else if (file?.problem) triage.add(file.version, file.problem.reason, file.problem.blame);
    else if (file) closed.push(file);
  }
  const { files, layouts, firstOdd } = await readHeads(
    { ...context, findings: own },
    input,
    closed,
  );
  const empty = new Set(own.skipped.map(({ path }) => path));
  for (const { uri, version } of due) {
    const fault = faults.get(uri);
    // Those two mean that it has a writer, or has just been replaced or moved.
    if (fault && !['SourceChanged', 'NotFound'].includes(fault.code))
      triage.add(version, fault.message, blameFor(fault));
    else if (empty.has(uri)) triage.setAside.empty.push(version);
  }
  findings.notices.push(...own.notices, ...redoneNotices(closed.filter((f) => f.isRedone).length));
  if (firstOdd > 0)
    findings.notices.push(`Imported apart from the files before it: ${own.problems[0]}`);
  triage.reportLeft(files.length > 0, input.dryRun);
  return { files: firstOdd > 0 ? files.slice(0, firstOdd) : files, layouts, triage };
}

function blameFor(error: BulkLoadError): Blame {
  if (error instanceof FileFault) return 'file';
  return error.code === 'InvalidInput' || error.code === 'BadRows' ? 'file or options' : 'cluster';
}
