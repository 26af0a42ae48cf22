// Chooses the batch of a landing directory that the next journal takes.
import { randomUUID } from 'node:crypto';
import type { BulkLoadInput } from '../../../contract/types';
import { count } from '../../../lib/text';
import { isLoaded, type IndexedRun } from '../../common/job/job-history';
import type { Answer, OpenContext } from '../../common/job/open-job';
import { emptyResult } from '../../common/job/results';
import { checkMoves, openLanding } from '../../common/landing/landing';
import { reportsOf, Triage } from '../../common/landing/triage';
import { identityOf } from '../../common/source-files';
import { findFamilies } from '../../common/table/table-checks';
import { checkWorkDir } from '../../common/work-dir/work-dir';
import { listBatches, type Batch } from './batches';
import type { CheckedSource } from './check-source';
import { below, screenBatch } from './screen-batch';

export async function checkLanded(
  context: OpenContext,
  input: BulkLoadInput,
): Promise<CheckedSource | Answer> {
  const { cluster, findings, history, table } = context;
  const landing = await openLanding(context, input);
  const { root } = landing;
  const families = (await findFamilies(context, input.createTable))?.map(({ name }) => name);
  await findings.check(() => checkMoves(context, landing));
  await findings.check(() => checkWorkDir(context, context.loadDir, root));
  findings.throwIfProblems(root.uri);

  const last = await history.findLast(isLoaded);
  const isProven = last !== undefined && hadRegionDirs(last) === (input.regionDirs ?? false);
  const triage = new Triage(context, landing, isProven);
  const due = (await listBatches(context, landing)).filter((one) => one.isReady && !one.takenBy);
  let next: CheckedSource | undefined;
  while (!next && due.length > 0) {
    const batch = due.shift()!;
    const found = await screenBatch(context, input, batch, families);
    if (found === 'changing') continue;
    if (found === 'empty') for (const one of versionsIn(batch)) triage.setAside.empty.push(one);
    else if ('blame' in found) triage.add(batch.version, found.reason, found.blame);
    else {
      const inputs = new Set(found.record.inputs.map(({ identity }) => identity));
      found.record.batch = versionsIn(batch).filter(({ identity }) => !inputs.has(identity));
      next = found;
    }
  }
  triage.reportLeft(next !== undefined, input.dryRun);
  findings.throwIfProblems(root.uri);

  const job = { table, source: root.uri, user: cluster.user, notices: findings.notices };
  if (triage.hasAny && !input.dryRun) {
    const none = { inputs: [], skipped: [], unlistedRepeats: 0, familyIds: {} };
    const rest = { claimId: randomUUID(), atLeastOnce: false, verify: false };
    return { record: { ...job, ...none, ...rest, setAside: triage.setAside } };
  }
  const skipped = reportsOf(triage.setAside, true);
  if (!next) return { result: emptyResult(job, skipped) };
  if (input.dryRun && due.length > 0) {
    const later = count(due.length, 'more batch', 'more batches');
    job.notices.push(`This is the plan for ${next.record.source}, and ${later} would follow.`);
  }
  next.record.notices.push(...job.notices);
  next.record.skipped.push(...skipped);
  return next;
}

/** That option is not in a job's name, so a run may have had another value. */
function hadRegionDirs({ source, files }: IndexedRun): boolean {
  return files[0]!.name.slice(source.length + 1).split('/').length > 2;
}

/** Of its directory, and of each file. A later run knows by these that nothing is new in it. */
function versionsIn(batch: Batch): Batch['version'][] {
  const files = batch.dataFiles.map((file) => {
    const { sizeBytes, modifiedMs } = file.status;
    return { name: below(batch, file.path).uri, identity: identityOf(file), sizeBytes, modifiedMs };
  });
  return [batch.version, ...files];
}
